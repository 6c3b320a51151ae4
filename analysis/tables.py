"""Tables as people read them, and as CSV, Markdown and LaTeX. A user's text stays text in each."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from analysis import curves
from analysis.arms import Arm, by_env, show
from analysis.results import Results

BLANK = "–"
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"−": "$-$", "–": "--", "×": r"$\times$", "±": r"$\pm$", "\n": " "}
    | {"α": r"$\alpha$", "γ": r"$\gamma$", "ε": r"$\varepsilon$", "τ": r"$\tau$"}
)


def number(value: float) -> str:
    """Four significant digits, or all of a whole part that has more."""
    if pd.isna(value):
        return BLANK
    text = f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:z.4g}"
    return re.sub("^-", "−", text)


def rounded(mean: float, low: float, high: float) -> list[str]:
    """A mean and its interval, to the place of the second digit of the interval's half-width."""
    if not 1e-6 < high - low < 1e9:
        return [number(value) for value in (mean, low, high)]
    places = max(0, 1 - math.floor(math.log10((high - low) / 2)))
    return [f"{value:z,.{places}f}".replace("-", "−") for value in (mean, low, high)]


def _ranged(table: pd.DataFrame, mean: str, low: str, high: str) -> list[str]:
    def cell(mean: float, low: float, high: float) -> str:
        if math.isnan(low):
            return number(mean)
        form = "{} (no spread)" if low == high else "{} [{}, {}]"
        return form.format(*rounded(mean, low, high))

    return [cell(*row) for row in table[[mean, low, high]].to_numpy(float)]


def _with_interval(table: pd.DataFrame, column: str) -> list[str]:
    return _ranged(table, column, f"{column}_low", f"{column}_high")


def _readable(columns: dict[str, object]) -> pd.DataFrame:
    """As text, without the columns that say nothing."""
    table = pd.DataFrame(columns).astype(object).fillna(BLANK).astype(str)
    return table.loc[:, (table != BLANK).any()]


def summary(results: Results) -> pd.DataFrame:
    table = results.summary
    fates = table[["diverged", "failed", "interrupted", "missing", "damaged"]].to_dict("records")
    beside = [", ".join(f"{n} {fate}" for fate, n in row.items() if n) for row in fates]
    several = (table.groupby("env")["baseline"].nunique() > 1).any()
    return _readable(
        {
            "Environment": table["env"],
            "Arm": table["arm"],
            "n": [f"{n} ({b})" if b else n for n, b in zip(table["n"], beside, strict=True)],
            curves.SCORES[results.score].capitalize(): _ranged(table, "mean", "low", "high"),
            "Baseline": table["baseline"] if several else None,
            "Difference": _with_interval(table, "difference"),
            "p (Holm)": table["p_holm"].map(
                lambda p: "<0.001" if p < 1e-3 else number(round(p, 3))
            ),
            "Verdict": table["verdict"],
        }
    )


def details(results: Results) -> pd.DataFrame:
    table = results.summary
    others = {s: name for s, name in curves.SCORES.items() if s != results.score}
    reached = [
        None if math.isnan(row.reached) else f"{row.reached:.0f} of {row.n} reach {row.threshold:g}"
        for row in table.itertuples()
    ]
    return _readable(
        {
            "Environment": table["env"],
            "Arm": table["arm"],
            **{name.capitalize(): _with_interval(table, score) for score, name in others.items()},
            "Threshold": reached,
            "Median steps to it": table["steps_to_threshold"].map(number).replace("inf", "never"),
            "Collapsed": table["collapsed_share"].map("{:.0%}".format, na_action="ignore"),
            "Q blew up": table["blown_up"] if table["blown_up"].any() else None,
            "Parameters": table["parameters"].map(number),
        }
    )


def further(results: Results) -> Iterator[tuple[str, str, pd.DataFrame, pd.DataFrame]]:
    """(file name, title, numbers, text) of each table that only some designs have."""
    if len(table := results.choices):
        columns = {
            "Environment": table["env"],
            "Arm": table["arm"],
            "Best": table["best"] + table["at_edge"].map({True: " (edge)", False: ""}),
            "Tried": table["tried"],
            "On choosing seeds": table["choosing_mean"].map(number),
            "On held-out seeds": table["held_out_mean"].map(number),
            "Held-out gain over the average value": _with_interval(table, "gain"),
        }
        yield "tuning", f"Tuning {results.tuned}", table, _readable(columns)
    if len(table := results.effects):
        columns = {"Environment": table["env"], "2×2": table["design"], "Effect": table["effect"]}
        columns["Size"] = _ranged(table, "mean", "low", "high")
        yield "effects", "Main effects and interactions", table, _readable(columns)
    if len(table := results.variance):
        columns = {"Environment": table["env"], "Arm": table["arm"], "Seeds": table["seeds"]}
        columns["Standard deviation"] = table["sd"].map(number)
        for source in ("env_seed", "agent_seed", "interaction"):
            columns[source] = table[source].map("{:.0%}".format)
        yield "variance", "Where the variance comes from", table, _readable(columns)
    if len(table := results.aggregates):
        columns = {"Arm": table["arm"], "Runs": table["n"], "IQM": _with_interval(table, "iqm")}
        columns["Baseline"] = table["baseline"]
        columns["Probability of improvement"] = _with_interval(table, "improvement")
        yield "aggregates", "Across environments", table, _readable(columns)


def counts(results: Results) -> pd.DataFrame:
    table = results.counts
    always = table.columns.isin(["env", "arm", "planned", "finished", "diverged", "failed"])
    shown = table.loc[:, always | (table != 0).any()]
    return shown.rename(columns={"env": "environment"}).rename(columns=str.capitalize)


def differing(arms: list[Arm]) -> Iterator[tuple[str, pd.DataFrame, dict[str, str]]]:
    """For each environment, the settings that differ between its arms and those they share."""
    for env, peers in by_env(arms).items():
        rows = [{k: show(v) for k, v in arm.settings.items() if k != "imported"} for arm in peers]
        table = pd.DataFrame(rows).fillna(BLANK)
        differs = table.nunique() > 1
        shared = table.loc[0, ~differs].to_dict()
        table = table.loc[:, differs]
        table.insert(0, "Arm", [arm.label for arm in peers])
        yield env, table, shared


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """An apostrophe keeps a spreadsheet from running text as a formula."""

    def text(cell: object) -> object:
        return re.sub(r"^(?=\s*[=+\-@])", "'", cell) if isinstance(cell, str) else cell

    table.astype(object).map(text).to_csv(path, index=False)


def markdown(table: pd.DataFrame) -> str:
    def line(cells: list[str]) -> str:
        # A bracket is harmless unless a link's address follows it.
        escaped = [re.sub(r"[\\`*_<>|&$~]|\](?=[(\[])", r"\\\g<0>", cell) for cell in cells]
        return "| " + " | ".join(escaped).replace("\n", " ") + " |\n"

    rows = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    return "".join(map(line, rows))


def latex(table: pd.DataFrame) -> str:
    def line(cells: list[str]) -> str:
        text = " & ".join(cell.translate(LATEX) for cell in cells) + r" \\"
        # The line break before would take either of these as its own argument.
        return "{}" + text if text.startswith(("[", "*")) else text

    return "\n".join(
        [
            rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}",
            r"\toprule",
            line(list(table.columns)),
            r"\midrule",
            *map(line, table.to_numpy().tolist()),
            r"\bottomrule",
            "\\end{tabular}\n",
        ]
    )
