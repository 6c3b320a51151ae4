"""Finding users' classes by the dotted names in their configuration."""

import pkgutil
from typing import Any

from bench.errors import InputError


def load(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import {path}: {error}. Give it as module.Name.") from None
