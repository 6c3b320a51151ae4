"""RunSpec: everything that decides a run, validated and frozen. The defaults are in `conf/`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Count = Annotated[int, Field(ge=1, le=10**12)]
Natural = Annotated[int, Field(ge=0, lt=2**63)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Clock = Literal["step", "episode"]

TABULAR = ("monte_carlo", "sarsa", "expected_sarsa", "q_learning")
FIXED = ("random", "value_iteration")  # agents that learn nothing


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        serialize_by_alias=True,
        ser_json_inf_nan="constants",
    )

    def __hash__(self) -> int:
        return hash(json.dumps(self.model_dump(), sort_keys=True))


class Algo(Section):
    name: str
    agent: Literal[
        "random", "value_iteration", "monte_carlo", "sarsa", "expected_sarsa", "q_learning",
        "dqn", "custom",
    ]  # fmt: skip
    gamma: Share
    lr: Positive
    lr_decay: Share
    lr_power: Share
    initial_value: float
    reward_scale: Positive
    clip_rewards: bool
    timeout_terminates: bool
    batch_size: Annotated[int, Field(ge=1, le=65_536)]
    train_every: Count
    updates: Count
    warmup: Natural
    loss: Literal["squared", "huber"]
    optimizer: Literal["adam", "sgd"]
    adam_eps: Positive
    max_grad_norm: Positive | None
    factory: str | None = Field(alias="_target_")
    kwargs: dict[str, Any]


class BaseEnv(Section):
    name: str
    max_steps: Annotated[int, Field(ge=1, le=10**7)] | None
    bins: Count | tuple[Count, ...] | None
    low: tuple[float, ...] | None
    high: tuple[float, ...] | None
    random_return: float | None
    solved_return: float | None
    has_goal: bool


class BuiltinEnv(BaseEnv):
    kind: Literal["cartpole", "acrobot", "mountaincar", "max_bias"]


class GridEnv(BaseEnv):
    kind: Literal["grid"]
    map: str
    step_reward: float
    goal_reward: float
    trap_reward: float
    slip: Share
    wind: tuple[int, ...]
    headings: bool
    hide_heading: bool


class GymEnv(BaseEnv):
    kind: Literal["gym"]
    id: str
    kwargs: dict[str, Any]
    wrappers: tuple[dict[str, Any], ...]
    frame_stack: Annotated[int, Field(ge=1, le=64)]
    compile_table: bool
    independent_episodes: bool


class AtariEnv(BaseEnv):
    kind: Literal["atari"]
    game: str
    frame_skip: Annotated[int, Field(ge=1, le=64)]
    frame_stack: Annotated[int, Field(ge=1, le=64)]
    noop_max: Annotated[int, Field(ge=0, le=1000)]
    sticky_actions: Share
    life_loss_terminates: bool
    fire_on_reset: bool


Env = BuiltinEnv | GridEnv | GymEnv | AtariEnv


class Epsilon(Section):
    name: Literal["linear", "exponential", "multiplicative", "constant"]
    start: Share
    end: Share
    clock: Literal["auto", "step", "episode"]
    share: Positive
    duration: Count | None
    factor: Annotated[float, Field(gt=0, le=1)] | None


class Replay(Section):
    name: Literal["on", "off", "prioritized"]
    capacity: Count
    alpha: Share
    beta: Share


class Target(Section):
    name: Literal["on", "off", "soft"]
    period: Count
    tau: Annotated[float, Field(gt=0, le=1)]


class Head(Section):
    name: Literal["scalar", "categorical", "quantile"]
    atoms: Annotated[int, Field(ge=2, le=1024)]
    v_min: float
    v_max: float
    quantiles: Annotated[int, Field(ge=1, le=1024)]


class Net(Section):
    hidden: Annotated[tuple[Annotated[int, Field(ge=1, le=16_384)], ...], Field(max_length=64)]
    backend: Literal["auto", "compiled", "torch"]
    bias: bool
    normalize: Literal["log"] | bool
    noise_scale: Positive
    factory: str | None = Field(alias="_target_")
    kwargs: dict[str, Any]


class Log(Section):
    every: Count | None
    points: Annotated[int, Field(ge=1, le=100_000)]


class Eval(Log):
    episodes: Annotated[int, Field(ge=0, le=1_000_000)]
    epsilon: Share
    noise: bool


class RunSpec(Section):
    algo: Algo
    env: Env = Field(discriminator="kind")
    epsilon: Epsilon
    replay: Replay
    target: Target
    head: Head
    net: Net
    double: bool
    dueling: bool
    noisy: bool
    n_step: Annotated[int, Field(ge=1, le=1000)]
    device: Literal["auto", "cpu", "cuda"]
    deterministic: bool
    steps: Count | None
    episodes: Count | None
    eval: Eval
    log: Log
    seed: Natural
    env_seed: Natural
    agent_seed: Natural

    @property
    def clock(self) -> Clock:
        """What the budget counts."""
        return "step" if self.steps else "episode"

    @property
    def budget(self) -> int:
        return self.steps or self.episodes or 0

    @property
    def most_steps(self) -> int:
        """That the budget allows, once `prepare` has settled the cap."""
        return self.steps or self.budget * (self.env.max_steps or 0)

    def settings(self) -> dict[str, Any]:
        """The keys that this run reads, by dotted name. A group's choice is under its own name."""
        ignored = set(self._ignored())
        return {
            key: value
            for key, value in flatten(self.model_dump(mode="json")).items()
            if not ignored.intersection((key, key.split(".")[0], ".".join(key.split(".")[:2])))
        }

    def _ignored(self) -> Iterator[str]:
        agent, epsilon = self.algo.agent, self.epsilon
        if agent == "custom":  # it is handed the whole spec, and may read any of it
            return
        yield from ("algo._target_", "algo.kwargs")
        yield from self._ignored_by_dqn() if agent == "dqn" else DEEP_KEYS
        if agent not in TABULAR:
            yield from ("algo.lr_power", "env.bins")
        if agent in (*FIXED, "monte_carlo"):
            yield "double"
        if agent in FIXED:
            yield from ("epsilon", "algo.lr", "algo.lr_decay", "algo.initial_value")
            yield from ("algo.reward_scale", "algo.clip_rewards", "algo.timeout_terminates")
        if epsilon.name != "multiplicative":
            yield "epsilon.factor"
        if epsilon.name == "constant":
            yield from ("epsilon.end", "epsilon.clock", "epsilon.share", "epsilon.duration")
        elif epsilon.name == "multiplicative" and epsilon.factor:
            yield from ("epsilon.share", "epsilon.duration")
        elif epsilon.duration:
            yield "epsilon.share"

    def _ignored_by_dqn(self) -> Iterator[str]:
        unless = {
            "replay.capacity": self.replay.name != "off",
            "replay.alpha": self.replay.name == "prioritized",
            "replay.beta": self.replay.name == "prioritized",
            "target.period": self.target.name == "on",
            "target.tau": self.target.name == "soft",
            "head.atoms": self.head.name == "categorical",
            "head.v_min": self.head.name == "categorical",
            "head.v_max": self.head.name == "categorical",
            "head.quantiles": self.head.name == "quantile",
            "algo.loss": self.head.name == "scalar",
            "algo.adam_eps": self.algo.optimizer == "adam",
            "net.noise_scale": self.noisy,
            "eval.noise": self.noisy,
            "net.hidden": not self.net.factory,
            "net.kwargs": bool(self.net.factory),
            "deterministic": self.device != "cpu",
        }
        return (key for key, read in unless.items() if not read)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        for wrong, message in self._rules():
            if wrong:
                raise ValueError(message)
        return self

    def _rules(self) -> Iterator[tuple[bool, str]]:
        algo, epsilon, head, net = self.algo, self.epsilon, self.head, self.net
        yield (self.steps is None) == (self.episodes is None), "Set one of steps and episodes."
        yield (
            epsilon.name != "constant" and epsilon.end > epsilon.start,
            f"epsilon.end={epsilon.end} is above epsilon.start={epsilon.start}. Lower it.",
        )
        yield (
            algo.agent == "custom" and not algo.factory,
            "algo=custom needs algo._target_, the import path of your agent's class.",
        )
        yield (
            algo.agent != "custom" and bool(algo.factory),
            f"algo._target_ is given, but algo={algo.name} would not use it. Add algo=custom.",
        )
        if algo.agent in TABULAR:
            yield algo.lr > 2, f"algo.lr={algo.lr} is a table's step size. Keep it in (0, 2]."
        if algo.agent != "dqn":
            return
        yield (
            self.replay.name != "off" and algo.batch_size > self.replay.capacity,
            f"algo.batch_size={algo.batch_size} is larger than replay.capacity="
            f"{self.replay.capacity}. Lower the one or raise the other.",
        )
        yield (
            self.replay.name == "off" and algo.train_every > algo.batch_size,
            f"With replay=off, algo.train_every={algo.train_every} above algo.batch_size="
            f"{algo.batch_size} would leave transitions unseen. Lower algo.train_every.",
        )
        yield (
            self.steps is not None and algo.warmup > self.steps,
            f"algo.warmup={algo.warmup} is longer than the run, steps={self.steps}, so nothing "
            "would be learned. Lower algo.warmup.",
        )
        yield (
            head.name == "categorical" and head.v_min >= head.v_max,
            f"head.v_min={head.v_min} must be below head.v_max={head.v_max}.",
        )
        yield (
            self.dueling and not net.hidden and not net.factory,
            "dueling=on splits the last hidden layer, but net.hidden is empty. Give it one.",
        )
        yield (
            algo.initial_value != 0 and (head.name == "categorical" or not net.bias),
            "algo.initial_value needs net.bias=on, and head=scalar or head=quantile.",
        )
        if net.factory:
            own = {"noisy": self.noisy, "dueling": self.dueling, "net.bias": not net.bias}
            for key, asked in (own | {"algo.initial_value": algo.initial_value != 0}).items():
                yield asked, f"{net.factory} builds its own layers, so it cannot honour {key}."


DEEP_KEYS = (
    "replay", "target", "head", "net", "dueling", "noisy", "n_step", "device", "deterministic",
    "algo.batch_size", "algo.train_every", "algo.updates", "algo.warmup", "algo.loss",
    "algo.optimizer", "algo.adam_eps", "algo.max_grad_norm", "eval.noise",
)  # fmt: skip


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested keys as dotted ones; a group's `name` takes the group's own key."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            is_choice = key == "name" and prefix.count(".") == 1
            flat[prefix[:-1] if is_choice else prefix + key] = value
    return flat
