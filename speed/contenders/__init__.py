"""The things that are timed, each in a process of its own.

A contender is a function that sets up, warms up, and returns an `Advance`.
"""

from collections.abc import Callable

# Does a little more work, and returns how much: environment steps, unless it says otherwise.
Advance = Callable[[], int]
