"""One episode of a stored policy, as an animation."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from bench.clock import Clock
from bench.envs.adapter import Adapter, flattener_for
from bench.envs.grid import read_map
from bench.errors import InputError
from bench.exploration import Explorer, constant
from bench.loop import Episodes, play
from bench.play import drawing
from bench.play.drawing import Moment
from bench.play.policy import FRESH, evaluation_settings
from bench.play.stored import StoredRun
from bench.play.twins import gymnasium_twin
from bench.rng import Streams
from bench.spec import GridEnv

FORMATS: dict[str, dict[str, Any]] = {
    ".webp": {"lossless": True, "quality": 30, "method": 2, "kmax": 0},
    ".gif": {},
}
MAX_FPS, GRID_FPS = 50, 4  # browsers slow down anything faster
LAST_FRAME_MS = 1500
COMPASS = "up right down left"
ACTION_NAMES = {
    "cartpole": "left right",
    "acrobot": "-1 0 +1",
    "mountaincar": "left coast right",
    "lunarlander": "idle left main right",
    "cliff": COMPASS,
    "frozenlake": "left down right up",
    "taxi": "south north east west pickup dropoff",
    "blackjack": "stick hit",
}


class Camera:
    """An agent for the loop, which plays as evaluation does and keeps what it sees."""

    def __init__(
        self, run: StoredRun, explorer: Explorer, scene: Callable[[], Image.Image]
    ) -> None:
        self.agent, self.scene, self.reward_scale = run.agent(), scene, run.spec.algo.reward_scale
        self.explorer, self.diverged = explorer, False
        self.moments: list[Moment] = []
        self.score = 0.0

    def act(self, observation: np.ndarray) -> int:
        values = self.agent.values(observation)
        action = self.explorer.choose(values)
        self.moments.append(Moment(self.scene(), self.score, values / self.reward_scale, action))
        return action

    def observe(self, observation: np.ndarray, action: int, reward: float, *_: Any) -> None:
        self.score += reward


def record(run: StoredRun, out: Path, steps: int, seed: int, epsilon: float | None) -> str:
    """Write the animation, and say what it shows."""
    if out.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot write {out}. End its name with {' or '.join(FORMATS)}.")
    spec, task = run.spec, run.task
    streams, clock = Streams(spec.env_seed, spec.agent_seed, FRESH, seed), Clock(1, True)
    schedule = constant(evaluation_settings(run, 1, epsilon).epsilon)
    log = Episodes(task.space, clock, task.max_steps, room=1)
    with ExitStack() as cleanup:
        env, scene, names, fps = stage(run, streams, cleanup)
        camera = Camera(run, Explorer(schedule, clock, streams.exploration), scene)
        play(env, camera, log, steps, 1)
        moments = [*camera.moments, Moment(scene(), camera.score, np.zeros(0), None)]
    first, *rest = drawing.frames(moments, names, str(run))
    durations = [round(1000 / min(fps, MAX_FPS))] * len(rest) + [LAST_FRAME_MS]
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        options = FORMATS[out.suffix.lower()]
        first.save(out, save_all=True, append_images=rest, duration=durations, loop=0, **options)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error}") from None
    ending = "" if clock.episodes else ", and the episode goes on (raise --steps)"
    return f"{out}: return {camera.score:g} in {clock.steps} steps{ending}"


def stage(
    run: StoredRun, streams: Streams, cleanup: ExitStack
) -> tuple[Any, Callable[[], Image.Image], list[str], float]:
    """An environment, a function that pictures it, its actions' names, and its frame rate."""
    spec, space = run.spec.env, run.task.space
    if isinstance(spec, GridEnv):
        grid: Any = run.task.make(streams)
        cells, headings = read_map(spec), 4 if spec.headings else 1
        names = "left right forward" if spec.headings else COMPASS
        return grid, lambda: drawing.grid(cells, headings, grid.state), names.split(), GRID_FPS
    with warnings.catch_warnings(action="ignore"):  # about a render mode that it lacks
        twin = gymnasium_twin(spec, render=True)
    if twin is None or "rgb_array" not in cleanup.enter_context(twin).metadata.get(
        "render_modes", ()
    ):
        raise InputError(f"{spec.name} draws no pictures, so it cannot be recorded.")
    env = Adapter(twin, flattener_for(twin, space.stack, spec.name), streams.resets, True)
    known = getattr(twin, "action_names", None) or ACTION_NAMES.get(spec.name, "").split()
    numbers = [str(env.first_action + action) for action in range(space.n_actions)]
    fps = twin.metadata.get("render_fps") or 30
    labels = known if len(known) == len(numbers) else numbers
    return env, lambda: drawing.scene(twin.render()), labels, fps
