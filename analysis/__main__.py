"""`python -m analysis PATH...` writes the report."""

import argparse
import math
import shlex
import sys
from dataclasses import fields
from pathlib import Path

from analysis import curves, findings
from analysis.filters import where
from analysis.results import Options, Results
from analysis.study import load
from bench.errors import InputError, Parser


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = Parser("python -m analysis", description="Write the report of one or more studies.")
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a study, SB3 logs or a tidy CSV")
    add("--out", type=Path, metavar="DIR", help="by default, report/ under the first path")
    add("--baseline", metavar="ARM", help="the arm that all others are compared with")
    add("--score", choices=list(curves.SCORES), help="what verdicts rest on")
    add("--tune", metavar="KEY", help="give each arm its best value of KEY; '' turns that off")
    add("--where", action="append", default=[], metavar="KEY=A,B", help="keep runs; also KEY!=A")
    add("--threshold", type=float, metavar="RETURN", help="by default, env.solved_return")
    add("--detect", type=float, metavar="GAP", help="the difference that 'seeds needed' aims at")
    given = parser.parse_intermixed_args(arguments)
    if given.detect is not None and not 0 < given.detect < math.inf:
        parser.error(f"--detect must be above 0, not {given.detect}")
    if given.threshold is not None and not math.isfinite(given.threshold):
        parser.error(f"--threshold must be finite, not {given.threshold}")
    return given


def report(arguments: list[str]) -> None:
    given = parse(arguments)
    study = load(*given.paths)
    for condition in given.where:
        study = where(study, condition)
    results = Results(study, Options(*(getattr(given, field.name) for field in fields(Options))))

    # Drawing takes seconds to import, which a mistake above should not wait for.
    from analysis.report import write_report

    first = given.paths[0]
    out = given.out or (first if first.is_dir() else first.parent) / "report"
    command = shlex.join(["python", "-m", "analysis", *arguments])
    diagnoses = write_report(results, out, first.resolve().name, command)
    for finding in findings.findings(results):
        print(
            f"{finding.verdict.capitalize()}. {finding.text}" if finding.verdict else finding.text
        )
    for caution in findings.cautions(results):
        print(f"Note: {caution}")
    for problem in study.problems.query("kind == 'damaged'").itertuples():
        print(f"Damaged: {problem.where}: {problem.detail}")
    for diagnosis in diagnoses:
        print(f"Diagnosis of “{diagnosis.arm}” on {diagnosis.env}: {diagnosis.title}")
    print(f"Report: {out / 'index.html'}")


def main(arguments: list[str]) -> int:
    try:
        report(arguments)
    except (InputError, OSError) as error:
        print("error:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    sys.exit(main(sys.argv[1:]))
