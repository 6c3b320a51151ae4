"""Overrides and an experiment file, composed into validated arms."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import MissingMandatoryValue, OmegaConf

from bench.errors import InputError
from bench.spec import Natural, RunSpec, Section
from bench.sweep.layers import Layers, Tree, one_line
from bench.sweep.messages import nearest, validate
from bench.sweep.options import Block, Options
from bench.sweep.overrides import MAX_RUNS, Axes, combinations, first, parse, stack

OPTION_KEYS = tuple(Options.model_fields)


class Seeds(Section):
    seed: Natural
    env_seed: Natural
    agent_seed: Natural


@dataclass(frozen=True)
class Arm:
    name: str | None
    baseline: str | None
    swept: dict[str, Any]  # this arm's value of each key that was swept
    spec: RunSpec  # with the first of its seeds
    seeds: list[dict[str, int]]


def spec_for(*overrides: str) -> RunSpec:
    """The first run that the overrides describe: validated, but not yet prepared."""
    return Request(overrides).arms()[0].spec


class Request:
    """What a command asks for."""

    def __init__(self, overrides: Iterable[str], config_dir: Path | None = None) -> None:
        self.layers = Layers(config_dir)
        overrides = list(overrides)
        self.hydra_overrides = [text for text in overrides if re.match(r"[+~]*hydra[./]", text)]
        self.typed = self._parse(text for text in overrides if text not in self.hydra_overrides)
        self.experiment = self.typed.get("experiment", [None])[0]
        options = self.layers.tree({"experiment": self.experiment})
        # Hydra's own way to sweep in a file.
        self._params = options.get("hydra", {}).get("sweeper", {}).get("params") or {}
        typed = {key: v for key, v in self.typed.items() if key.split(".")[0] in OPTION_KEYS}
        for key in ("experiment", *typed):
            if len(self.typed.get(key, [])) > 1:
                raise InputError(f"{key} belongs to the whole study, so it cannot be swept.")
        tree = self.layers.tree({"experiment": self.experiment, **first(typed)})
        self.options = validate(Options, {key: tree[key] for key in OPTION_KEYS if key in tree})

    def arms(self) -> list[Arm]:
        leaves = list(self._leaves(self.options, self._sweep(self._params), None))
        if sum(math.prod(map(len, axes.values())) for _, _, axes in leaves) > MAX_RUNS:
            raise InputError(f"This sweep has more than {MAX_RUNS:,} runs, the limit. Split it.")
        names = {name for name, _, _ in leaves if name}
        for _, baseline, _ in leaves:
            if baseline and baseline not in names:
                raise InputError(f"No arm is named {baseline!r}.{nearest(baseline, names)}")
        tune = self.options.tune
        if tune and not any(tune in axes for _, _, axes in leaves):
            raise InputError(f"tune={tune} names a key that is not swept.")
        covered = {env for _, _, axes in leaves for env in axes.get("env", [])}
        for env in self.typed.get("env", []):
            if env not in covered:
                raise InputError(f"experiment={self.experiment} has no arms for env={env}.")
        return [arm for leaf in leaves for arm in self._expand(*leaf)]

    def _leaves(
        self, block: Block, inherited: Axes, baseline: str | None, own_env: bool = False
    ) -> Iterator[tuple[str | None, str | None, Axes]]:
        """The name, baseline and axes of each innermost arm, on each of its environments."""
        own = stack(self._parse(block.overrides), self._sweep(block.sweep))
        for key in own:
            if key.split(".")[0] in ("experiment", *OPTION_KEYS):
                raise InputError(f"{key} belongs to the whole study, not in overrides or sweep.")
        axes, baseline = stack(inherited, own), block.baseline or baseline
        own_env |= "env" in own and block is not self.options
        for arm in block.arms:
            yield from self._leaves(arm, axes, baseline, own_env)
        if block.arms:
            return
        envs = self.typed.get("env") or axes.get("env", [None])
        for env in envs:
            self.layers.choices({"env": env})  # refuses one that does not exist
        # Typing an environment selects among the arms that were written for their own.
        for env in (env for env in envs if not own_env or env in axes["env"]):
            per_env = self._parse(self.options.per_env.get(str(env), ()))
            leaf = stack(per_env, axes, self.typed, {"env": [env]})
            yield block.name, None if baseline == block.name else baseline, leaf

    def _expand(self, name: str | None, baseline: str | None, axes: Axes) -> Iterator[Arm]:
        """Seeds are crossed without composing again, unless another key refers to one."""
        seed_axes = {key: axes[key] for key in Seeds.model_fields if key in axes}
        if _refers_to_a_seed(self.layers.tree(first(axes))):
            seed_axes = {}
        for values in combinations({key: axes[key] for key in axes if key not in seed_axes}):
            tree = self.layers.tree(values | first(seed_axes))
            spec = validate(RunSpec, _interpolated(tree), OPTION_KEYS)
            linked = [key for key in Seeds.model_fields if tree[key] == "${seed}"]
            seeds = []
            for given in combinations(seed_axes):
                own = {key: getattr(spec, key) for key in Seeds.model_fields} | given
                seeds.append(
                    dict(validate(Seeds, own | dict.fromkeys(linked, own["seed"]) | given))
                )
            swept = {key: value for key, value in values.items() if len(axes[key]) > 1}
            yield Arm(name, baseline, swept, spec, seeds)

    def _parse(self, overrides: Iterable[str]) -> Axes:
        axes = parse(overrides, self.layers.loader)
        for group in ("algo", "env"):
            if None in axes.get(group, ()):
                options = ", ".join(self.layers.options(group))
                raise InputError(f"{group}=null chooses nothing. Choose from {options}.")
        return axes

    def _sweep(self, sweep: dict[str, Any]) -> Axes:
        """Each key has a list of values, or text in Hydra's grammar."""
        axes: Axes = {}
        for key, given in sweep.items():
            is_list = isinstance(given, list) and given
            axes |= {key: given} if is_list else self._parse([f"{key}={given}"])
        return axes


def _refers_to_a_seed(tree: Tree) -> bool:
    rest = {key: v for key, v in tree.items() if key not in Seeds.model_fields or v != "${seed}"}
    return bool(re.search(r"\$\{[^}]*seed", json.dumps(rest, default=str)))


def _interpolated(tree: Tree) -> Any:
    run_keys = {key: value for key, value in tree.items() if key not in (*OPTION_KEYS, "hydra")}
    with one_line("the configuration"):
        try:
            config = OmegaConf.create(run_keys)
            return OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        except MissingMandatoryValue as error:
            raise InputError(f"{error.full_key} needs a value.") from None
