"""Overrides, in Hydra's grammar, as axes: each key with the values that it takes."""

from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from bench.errors import InputError

MAX_RUNS = 100_000
BUDGETS = {"steps": "episodes", "episodes": "steps"}

Axes = dict[str, list[Any]]


def parse(overrides: Iterable[str], loader: ConfigLoader) -> Axes:
    parser = OverridesParser.create(loader)
    axes = {}
    for override in overrides:
        key, equals, text = override.lstrip("+").partition("=")
        if not (key and equals) or key.startswith("~"):
            raise InputError(f"Cannot read {override!r}. Write an override as key=value.")
        try:
            is_text = _is_text(key, text)
            axes[key] = [text] if is_text else _values(*parser.parse_overrides([override]))
        except (HydraException, ValueError):
            raise InputError(
                f"Cannot read {override!r}. Write key=value, key=a,b, key=range(5) or key=[a,b], "
                "and put other text in quotes."
            ) from None
        if not axes[key]:
            raise InputError(f"{override} gives no values, so nothing would run.")
    return axes


def _is_text(key: str, text: str) -> bool:
    """Hydra's grammar would split a path at a comma, and has no letters beyond ASCII."""
    is_path = key in ("out", "experiment") and text != "null"
    return (is_path or not text.isascii()) and not text.startswith(("'", '"', "[", "{"))


def _values(override: Override) -> list[Any]:
    if not override.is_sweep_override():
        return [override.value()]
    if not override.is_discrete_sweep():
        raise ValueError
    values = islice(override.sweep_iterator(), MAX_RUNS + 1)
    return [Override._convert_value(value) for value in values]


def stack(*layers: Axes) -> Axes:
    """Later layers win, and a budget in steps replaces an earlier one in episodes."""
    axes: Axes = {}
    for layer in layers:
        replaced = {other for key, other in BUDGETS.items() if layer.get(key, [None]) != [None]}
        axes = {key: values for key, values in axes.items() if key not in replaced} | layer
    return axes


def combinations(axes: Axes) -> Iterator[dict[str, Any]]:
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))


def first(axes: Axes) -> dict[str, Any]:
    return next(combinations(axes))
