"""Faults that are the user's to mend, and so are shown as one line without a traceback."""


class InputError(Exception):
    """A setting, path or file that cannot be used. The message says what would work."""


class ProtocolError(Exception):
    """An environment, network or agent returned something that it must not."""


class NotRestorable(Exception):
    """A checkpoint cannot continue its run exactly, so the run must start again."""
