"""Fair tuning: choose each arm's best value of a key on some seeds, and score it on the others."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis import stats
from analysis.arms import labelled, show, varying
from analysis.study import SEEDS, Study, label_column
from bench.errors import InputError


def split_seeds(seeds: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Which runs choose and which are held out: seeds alternate, and none is on both sides."""
    ranks = seeds.loc[:, seeds.nunique() > 1].rank(method="dense")
    return (ranks % 2 == 1).all(axis="columns"), (ranks % 2 == 0).all(axis="columns")


def choose(scores: np.ndarray, choosing: np.ndarray) -> int:
    """The column of `scores`, seeds by settings, with the best mean on the choosing seeds."""
    return int(np.ma.masked_invalid(scores[choosing]).mean(axis=0).argmax())


def tune(study: Study, key: str, score: str) -> tuple[Study, pd.DataFrame]:
    """The study cut down to each arm's best value on its held-out seeds, and the choices made."""
    families = labelled(study.arms, ignoring=key)
    if len({(arm.env, arm.label) for arm in families}) == len(families):
        keys = ", ".join(varying([arm for arm in study.arms if arm.env == study.arms[0].env]))
        raise InputError(
            f"No arm sweeps {key}, so it cannot be tuned. These vary: {keys or 'none'}."
        )
    runs = study.runs.assign(arm=label_column(study.runs["arm_id"], families))
    values: dict[str, Any] = {arm.arm_id: arm.settings.get(key) for arm in families}
    keep, choices = pd.Series(False, runs.index), []
    for env, of_env in runs.groupby("env", sort=False):
        choosing, held_out = split_seeds(of_env[SEEDS])
        for label, family in of_env.assign(choosing=choosing, held_out=held_out).groupby("arm"):
            if family[key].isna().all():  # nothing to choose; the same seeds keep it paired
                keep[family.index] = family["held_out"] | family["env_seed"].isna()
                continue
            table = family.pivot(index=[*SEEDS, "choosing", "held_out"], columns="arm_id")[score]
            table = table[[arm_id for arm_id in values if arm_id in table]].astype(float)
            chooses, scores = (table.index.get_level_values(c) for c in ("choosing", "held_out"))
            if table[chooses].isna().all(axis=None) or (chooses & scores).any():
                continue
            best = table.columns[choose(table.to_numpy(), chooses.to_numpy(bool))]
            keep[family.index] = family["held_out"] & (family["arm_id"] == best)
            tried = [values[arm_id] for arm_id in table]
            numbers = all(type(value) in (int, float) for value in tried)
            held = table[scores].droplevel(["choosing", "held_out"]).dropna(subset=best)
            gain = stats.interval(held[best] - held.mean(axis=1)) if len(held) else [np.nan] * 3
            choices.append(
                {
                    "env": env,
                    "arm": label,
                    "best": show(values[best]),
                    "tried": ", ".join(map(show, sorted(tried) if numbers else tried)),
                    "at_edge": numbers and values[best] in (min(tried), max(tried)),
                    "choosing_n": table.loc[chooses, best].count(),
                    "choosing_mean": table.loc[chooses, best].mean(),
                    "held_out_n": len(held),
                    "held_out_mean": held[best].mean(),
                    **dict(zip(("gain", "gain_low", "gain_high"), gain, strict=True)),
                }
            )
    return replace(study, runs=runs, arms=families).select(keep), pd.DataFrame(choices)
