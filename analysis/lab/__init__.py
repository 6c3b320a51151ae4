"""The laboratory: a diagnosis for each arm, and figures of values, visits and exact errors."""

from collections.abc import Iterator
from itertools import chain

from analysis.figures import Plate
from analysis.lab import maps, progress, visits
from analysis.lab.case import cases
from analysis.lab.checks import Diagnosis, diagnose
from analysis.results import Results

__all__ = ["Diagnosis", "examine"]


def examine(results: Results) -> tuple[list[Diagnosis], Iterator[Plate]]:
    """What the checks found, and the figures that apply, each drawn when it is asked for."""
    examined = list(cases(results.study))
    found = {case.arm.arm_id: list(diagnose(case)) for case in examined}
    # Only a few arms get a map, and those with a diagnosis need it most.
    needy = sorted(examined, key=lambda case: not found[case.arm.arm_id])
    plates = chain(progress.plates(results), maps.plates(needy), visits.plates(results, examined))
    return list(chain(*found.values())), plates
