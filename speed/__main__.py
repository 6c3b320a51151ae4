"""Time qbench beside its peers, and print Markdown tables."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator

from speed import scale, sections
from speed.processes import ROOT
from speed.table import Table
from speed.workloads import WORKLOADS

SECTIONS = {
    "switches": sections.switches,
    "shapes": sections.shapes,
    "tabular": sections.tabular,
    "sweep": sections.sweep,
}
ON_REQUEST = ["gpu", "scale", "parity"]
DEFAULT = [name for name in (*WORKLOADS, *SECTIONS, "memory") if name not in ON_REQUEST]


def tables(names: list[str], rounds: int, seeds: int) -> Iterator[Table]:
    timings = {name: sections.time_workload(name, rounds) for name in WORKLOADS if name in names}
    if timings:
        yield sections.against_peers(timings)
    if "wide" in timings:
        yield sections.against_peak(timings["wide"]["qbench"], rounds)
    yield from (section(rounds) for name, section in SECTIONS.items() if name in names)
    if "memory" in names:
        yield sections.memory()
    if "scale" in names:
        yield scale.commands()
    if "parity" in names:
        from speed import parity

        yield parity.compare(ROOT / "outputs" / "parity", seeds)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser("python -m speed", description=__doc__)
    known = f"{', '.join(DEFAULT)} (the default is all of those), {', '.join(ON_REQUEST)}"
    parser.add_argument("names", nargs="*", default=DEFAULT, metavar="NAME", help=known)
    parser.add_argument("--rounds", type=int, default=3, help="turns for each contender")
    parser.add_argument("--seeds", type=int, default=10, help="for parity")
    arguments = parser.parse_args(argv)
    unknown = [name for name in arguments.names if name not in DEFAULT + ON_REQUEST]
    for wrong, message in (
        (unknown, f"There is no {', '.join(unknown)} to time. Choose among {known}."),
        (arguments.rounds < 1, "--rounds must be at least 1."),
        (arguments.seeds < 2, "--seeds must be at least 2."),
        (not hasattr(os, "sched_setaffinity"), "Pinning to one core needs Linux."),
    ):
        if wrong:
            parser.exit(2, f"error: {message}\n")
    try:
        for table in tables(arguments.names, arguments.rounds, arguments.seeds):
            print(table, flush=True)
    except subprocess.CalledProcessError as error:
        parser.exit(1, f"{error.stderr or ''}error: {error}\n")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
