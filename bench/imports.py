"""Finding users' classes by the dotted names in their configuration."""

import pkgutil
from typing import Any

from bench.errors import InputError, described


def load(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:  # importing runs the module, which may raise anything
        raise InputError(f"Cannot import {path} as module.Name: {described(error)}") from error
