"""Arms: which keys vary, what each arm is called, and what it is compared with."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from analysis.records import Settings
from bench import store


@dataclass(frozen=True)
class Arm:
    """One configuration on one environment. Its label is shared across environments."""

    arm_id: str
    env: str
    settings: Settings
    name: str | None = None  # as an experiment gives it; arms that sweep a key share one
    baseline: str | None = None  # the name that an experiment asks to compare it with
    label: str = ""


def show(value: Any) -> str:
    """A setting as it is typed on the command line."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:.12g}"
    return (
        value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), default=str)
    )


def defining(settings: Settings) -> Settings:
    """The keys that make an arm: neither seeds nor measurement."""
    left_out = (*store.SEED_KEYS, *store.MEASUREMENT_GROUPS)
    return {key: value for key, value in settings.items() if key.split(".")[0] not in left_out}


def by_env(arms: Sequence[Arm]) -> dict[str, list[Arm]]:
    groups: dict[str, list[Arm]] = {}
    for arm in arms:
        groups.setdefault(arm.env, []).append(arm)
    return groups


def varying(arms: Sequence[Arm]) -> list[str]:
    """The keys with several values among the arms that read them."""
    values: dict[str, set[str]] = {}
    for arm in arms:
        for key, value in arm.settings.items():
            values.setdefault(key, set()).add(show(value))
    return [key for key, seen in values.items() if len(seen) > 1]


def swept(arm: Arm, peers: Sequence[Arm]) -> list[str]:
    """The keys that tell an arm from its peers, without those that follow from a choice."""

    def varies(key: str) -> bool:
        choices = {"algo", key.split(".")[0]} - {key}
        alike = [p for p in peers if all(p.settings.get(c) == arm.settings.get(c) for c in choices)]
        # A keyword argument that is left out is a value too: its default.
        return any(
            (key in peer.settings or ".kwargs." in key)
            and peer.settings.get(key) != arm.settings[key]
            for peer in alike
        )

    return [key for key in arm.settings if varies(key)]


def labelled(arms: Sequence[Arm], ignoring: str | None = None) -> list[Arm]:
    """Label each arm by its name and swept keys. Arms that differ only in `ignoring` share one."""
    environments = by_env([arm for arm in arms if "imported" not in arm.settings])

    def label(arm: Arm) -> str:
        if arm.name:
            peers = [peer for peer in arms if (peer.env, peer.name) == (arm.env, arm.name)]
        else:
            peers = environments[arm.env]
        parts = [
            show(arm.settings[key]) if key == "algo" else f"{key}={show(arm.settings[key])}"
            for key in swept(arm, peers)
            if key != ignoring
        ]
        return ", ".join([arm.name, *parts] if arm.name else parts) or arm.settings["algo"]

    def identity(arm: Arm) -> str:
        return store.digest({key: value for key, value in arm.settings.items() if key != ignoring})

    arms = [replace(arm, label=label(arm)) for arm in arms]
    uses = Counter((env, text) for env, text, _ in {(a.env, a.label, identity(a)) for a in arms})
    return [
        replace(arm, label=f"{arm.label} #{identity(arm)[:6]}")
        if uses[arm.env, arm.label] > 1
        else arm
        for arm in arms
    ]


def baseline_of(arm: Arm, peers: Sequence[Arm], chosen: str | None = None) -> Arm | None:
    """The arm of the same environment that `arm` is compared with; None for a baseline itself."""
    for wanted in filter(None, (chosen, arm.baseline, peers[0].name)):
        exact = [peer for peer in peers if peer.label == wanted]
        matches = exact or [peer for peer in peers if peer.name == wanted]
        if 0 < len(matches) < len(peers):
            break
    else:
        matches = [peers[0]]
    # Where a name is crossed with a swept key, like is compared with like.
    nearest = min(
        matches, key=lambda peer: sum(peer.settings.get(k) != v for k, v in arm.settings.items())
    )
    return None if arm in matches else nearest


def squares(arms: Sequence[Arm]) -> list[tuple[str, str, list[Arm]]]:
    """Each 2×2 around the first arm: two keys, and the arms with neither, one or both changed."""
    first, keys = arms[0], varying(arms)

    def changes(arm: Arm) -> frozenset[tuple[str, str]]:
        shared = [key for key in keys if key in arm.settings and key in first.settings]
        return frozenset(
            (key, show(arm.settings[key]))
            for key in shared
            if arm.settings[key] != first.settings[key]
        )

    cells = {changes(arm): arm for arm in arms}
    # A number with three or more values is a dose, and has a figure of its own.
    doses = {
        key
        for key in keys
        if not isinstance(first.settings.get(key), str)
        and len({show(arm.settings[key]) for arm in arms if key in arm.settings}) > 2
    }
    found = []
    for both, corner in cells.items():
        sides = [frozenset([change]) for change in sorted(both)]
        if len(both) == 2 and set(sides) <= set(cells) and doses.isdisjoint(dict(both)):
            a, b = (f"{key}={value}" for key, value in sorted(both))
            found.append((a, b, [first, cells[sides[0]], cells[sides[1]], corner]))
    return found
