"""What can be settled or refused before a run starts."""

import itertools

from bench import imports
from bench.build import planned_q
from bench.deep.features import Features
from bench.deep.head import atoms_of
from bench.deep.replay import replay_bytes
from bench.envs import Task, task_for
from bench.errors import InputError
from bench.spec import FIXED, TABULAR, GymEnv, RunSpec
from bench.tabular.table import bins_of, rows_of


def prepare(spec: RunSpec) -> RunSpec:
    """`spec` with every `auto` resolved. Raises InputError if it cannot run."""
    task = task_for(spec.env)
    env = {"max_steps": task.max_steps} | (
        {"name": spec.env.id} if isinstance(spec.env, GymEnv) and spec.env.name == "gym" else {}
    )
    spec = spec.model_copy(update={"env": spec.env.model_copy(update=env)})
    agent = spec.algo.agent
    if agent in FIXED:  # their values are in the score's own units
        algo = spec.algo.model_copy(update={"reward_scale": 1.0, "clip_rewards": False})
        spec = spec.model_copy(update={"algo": algo})
    if agent in TABULAR:
        bins_of(spec, task.space)
    elif agent == "value_iteration":
        planned_q(spec, task)
    elif agent == "custom":
        imports.load(spec.algo.factory or "")
    elif agent == "dqn":
        return _place_network(spec, task)
    return spec


def _place_network(spec: RunSpec, task: Task) -> RunSpec:
    if spec.net.factory:
        imports.load(spec.net.factory)
    if not task.space.is_image:
        Features(task.space, 0, spec.net.normalize)
    needs = {
        "images": task.space.is_image,
        "net._target_": bool(spec.net.factory),
        "device=cuda": spec.device == "cuda",
    }
    reasons = [reason for reason, applies in needs.items() if applies]
    if reasons and spec.net.backend == "compiled":
        raise InputError(f"net.backend=compiled cannot be used with {reasons[0]}. Use torch.")
    backend = "torch" if reasons or spec.net.backend == "torch" else "compiled"
    device = "cpu"
    if reasons and spec.device != "cpu":  # a small dense network is faster on the processor
        import torch

        if torch.cuda.is_available():
            device = "cuda"
        elif spec.device == "cuda":
            raise InputError("device=cuda was asked for, but torch finds no GPU. Use device=cpu.")
    net = spec.net.model_copy(update={"backend": backend})
    return spec.model_copy(update={"net": net, "device": device})


def memory_needed(spec: RunSpec) -> int:
    """About how many bytes one prepared run holds at its largest."""
    space = task_for(spec.env).space
    if spec.algo.agent in TABULAR:
        per_row = 16 * (1 + spec.double) * space.n_actions + 40
        return rows_of(spec, bins_of(spec, space)) * per_row
    if spec.algo.agent != "dqn":
        return 0
    inputs = min(space.n_inputs, 4096) if space.is_image else space.n_inputs  # after convolutions
    widths = [inputs, *spec.net.hidden, space.n_actions * atoms_of(spec)]
    weights = (
        sum(a * b for a, b in itertools.pairwise(widths)) * (1 + spec.noisy) * (1 + spec.dueling)
    )
    return replay_bytes(spec, space) + 32 * weights + 16 * spec.algo.batch_size * sum(widths)
