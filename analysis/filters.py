"""`--where`: choosing runs by their settings."""

import difflib
import re
from typing import Any

import pandas as pd

from analysis.arms import show
from analysis.study import Study
from bench.errors import InputError

SPELLINGS = {"true": "on", "false": "off"}


def where(study: Study, condition: str) -> Study:
    """The runs that meet `key=a,b` or `key!=a,b`, where `key` is a column of `runs`."""
    if not (match := re.fullmatch(r"([^!=]+)(!?=)(.*)", condition)):
        raise InputError(f"--where {condition!r} is not a condition. Write it like env=cartpole.")
    key, relation, text = match.groups()
    if key not in study.runs:
        close = difflib.get_close_matches(key, study.runs.columns, 1)
        raise InputError(f"No run has the key {key!r}." + "".join(f" Try {c}." for c in close))
    # The whole text is a value too, since a label or a list has commas of its own.
    wanted = {_canonical(value) for value in (text, *text.split(","))}
    values = [None if value is pd.NA else value for value in study.runs[key].tolist()]
    keep = pd.Series([_canonical(value) in wanted for value in values], study.runs.index, bool)
    if not keep.any() or (relation == "!=" and keep.all()):
        seen = ", ".join(list(dict.fromkeys(map(show, study.runs[key].dropna().tolist())))[:12])
        raise InputError(f"--where {condition} selects no run or drops none. {key} is: {seen}.")
    return study.select(keep if relation == "=" else ~keep)


def _canonical(value: Any) -> str:
    """The same text for 1e-3 and 0.001, and for true and on."""
    text = show(value)
    try:
        return text if text.isdigit() else show(float(text))
    except ValueError:
        return SPELLINGS.get(text, text)
