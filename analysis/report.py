"""The report folder: one self-contained page, its tables and its figures."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import jinja2
import matplotlib as mpl
import pandas as pd
from fontTools import subset

from analysis import curves, figures, findings, lab, tables
from analysis.figures import Plate
from analysis.results import Results

DPI = 150
FIGURE_FORMATS, TABLE_FORMATS = ("png", "pdf"), ("csv", "md", "tex")
MOST_NAMED = 50

# A PDF places each glyph itself, and cutting these tables down to size took a third of a report.
subset.Options._drop_tables_default += ["GPOS", "GSUB"]


def write_report(results: Results, out: Path, title: str, command: str = "") -> list[lab.Diagnosis]:
    """Write the folder, and return the diagnoses that its page gives."""
    diagnoses, lab_plates = lab.examine(results)
    plates = chain(figures.plates(results), lab_plates)

    (out / "figures").mkdir(parents=True, exist_ok=True)
    summary, further = tables.summary(results), list(tables.further(results))
    _write_table(out / "summary", results.summary, summary)
    for name, _, numbers, text in further:
        _write_table(out / name, numbers, text)
    _reindex(out / "tables.json", {name: heading for name, heading, *_ in further}, TABLE_FORMATS)
    with mpl.rc_context(figures.THEME):
        sections = _save(plates, out / "figures")

    study = results.whole
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    page = pages.get_template("report.html.jinja").render(
        title=study.declared("experiment") or title,
        question=study.declared("question"),
        score=curves.SCORES[results.score],
        findings=list(findings.findings(results)),
        envs=list(results.arms),
        cautions=list(findings.cautions(results)),
        sections=sections,
        summary=summary,
        details=tables.details(results),
        further=further,
        blown_up=curves.BLOWN_UP,
        last_episodes=curves.LAST_EPISODES,
        diagnoses=diagnoses,
        counts=tables.counts(results),
        left_out=_left_out(results),
        differing=list(tables.differing(study.arms)),
        provenance=list(_provenance(study.runs)),
        commands=[*dict.fromkeys(call["command"] for call in study.invocations), command],
    )
    (out / "index.html").write_text(page, encoding="utf-8", errors="replace")
    return diagnoses


def _write_table(stem: Path, numbers: pd.DataFrame, text: pd.DataFrame) -> None:
    tables.write_csv(numbers, stem.with_suffix(".csv"))
    stem.with_suffix(".md").write_text(tables.markdown(text), encoding="utf-8")
    stem.with_suffix(".tex").write_text(tables.latex(text), encoding="utf-8")


def _save(plates: Iterable[Plate], folder: Path) -> dict[str, list[dict[str, str]]]:
    """Write each figure's files, and return what the page needs of it, by section."""
    captions: dict[str, str] = {}
    sections: dict[str, list[dict[str, str]]] = {}
    for plate in plates:
        name = re.sub(r"[^a-z0-9]+", "_", plate.name.lower()).strip("_")[:100]
        while name in captions:
            name += "_"
        captions[name] = plate.caption
        plate.figure.savefig(folder / f"{name}.png", dpi=DPI)
        plate.figure.set_layout_engine(None)  # the layout is done, and costs as much as a drawing
        plate.figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
        png = base64.b64encode((folder / f"{name}.png").read_bytes()).decode()
        shown = {"name": name, "caption": plate.caption, "png": png}
        sections.setdefault(plate.section, []).append(shown)
    _reindex(folder / "captions.json", captions, FIGURE_FORMATS)
    return sections


def _reindex(index: Path, captions: dict[str, str], formats: tuple[str, ...]) -> None:
    """List this report's files, and delete those of an earlier one that could pass for them."""
    earlier = json.loads(index.read_bytes()) if index.exists() else {}
    for path in index.parent.iterdir():
        if path.stem in earlier and path.stem not in captions and path.suffix[1:] in formats:
            path.unlink()
    index.write_text(json.dumps(captions, indent=1, ensure_ascii=False), encoding="utf-8")


def _left_out(results: Results) -> pd.DataFrame:
    """Every damaged and failed run, and the first few of each kind that is merely set aside."""
    runs, problems = results.whole.runs, results.whole.problems
    failed = runs.loc[runs["status"] == "failed", ["status", "folder", "error"]]
    aside = problems[problems["kind"].isin(["stale", "duplicate"])].groupby("kind").head(MOST_NAMED)
    named = pd.concat([problems[problems["kind"] == "damaged"], aside])[["kind", "where", "detail"]]
    return pd.DataFrame([*failed.to_numpy(), *named.to_numpy()], columns=["Run", "Where", "Why"])


def _provenance(runs: pd.DataFrame) -> Iterator[tuple[str, str]]:
    seen: dict[str, dict[Any, None]] = {"code fingerprint": dict.fromkeys(runs["fingerprint"])}
    for record in runs["provenance"]:
        for key, value in {**record, **record.get("libraries", {}), "libraries": None}.items():
            seen.setdefault(key, {})[value] = None
    if created := sorted(filter(None, runs["created"])):
        yield "runs made", f"{created[0]} to {created[-1]}"
    for key, values in seen.items():
        if text := ", ".join(map(str, filter(None, values))):
            yield key, text
