"""Faults that are the user's to mend, and so are shown as one line without a traceback."""

import argparse
from typing import NoReturn


class InputError(Exception):
    """A setting, path or file that cannot be used. The message says what would work."""


class ProtocolError(Exception):
    """An environment, network or agent returned something that it must not."""


class NotRestorable(Exception):
    """A checkpoint cannot continue its run exactly, so the run must start again."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def described(error: Exception) -> str:
    """Its kind and its message, on one line."""
    return " ".join(f"{type(error).__name__}: {error}".split())
