"""The keys that shape a study without deciding any run. `docs/sweeps.md` describes them."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from bench.spec import Section


class Block(Section):
    """An arm, or with `arms` of its own a group of arms that share the rest."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str | None = None
    baseline: str | None = None
    overrides: tuple[str, ...] = ()
    sweep: dict[str, Any] = Field(default_factory=dict)
    arms: tuple["Block", ...] = ()


class Checkpoint(Section):
    seconds: Annotated[float, Field(ge=0)]
    share: Annotated[float, Field(gt=0)]


class Options(Block):
    out: Annotated[str, Field(min_length=1)] | None
    workers: Annotated[int, Field(ge=1, le=1024)] | None
    dry_run: bool
    tensorboard: bool
    checkpoint: Checkpoint
    question: str | None = None
    score: Literal["final_return", "auc", "train_return"] = "final_return"
    tune: str | None = None
    per_env: dict[str, tuple[str, ...]] = Field(default_factory=dict)
