"""A hash of the code that decides a run, so that an edit makes stale only the runs it touches."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from bench import store
from bench.errors import InputError
from bench.spec import RunSpec
from bench.study.provenance import version_of

PACKAGE = Path(__file__).parents[1]
# Every file counts unless it is named here, so that a new one cannot be missed. The values in
# `conf` and `spec` reach the run's id through its settings.
NEVER_TRAINS = (
    "__init__.py", "__main__.py", "conf/", "errors.py", "play", "spec.py", "store.py", "study/",
    "sweep/",
)  # fmt: skip
ENTRY_POINT = re.compile(r"[\w.]+:[\w.]+")


def fingerprint(spec: RunSpec) -> str:
    unused = (*NEVER_TRAINS, *_unused_by(spec))
    ours = [path for path in PACKAGE.rglob("*.py") if not _name(path).startswith(unused)]
    code = sorted(_digest(path) for path in {*ours, *_users_files(spec)})
    return store.digest([code, {name: version_of(name) for name in _libraries(spec)}])


def _name(path: Path) -> str:
    return path.relative_to(PACKAGE).as_posix()


def _unused_by(spec: RunSpec) -> Iterator[str]:
    if spec.env.kind != "atari":
        yield "envs/atari.py"
    if spec.algo.agent != "dqn":
        yield "deep/"
    else:
        yield "tabular/"
        on_torch = spec.net.backend == "torch"
        yield from ("deep/dense.py", "deep/kernels.py") if on_torch else ("deep/torch_",)


def _libraries(spec: RunSpec) -> Iterator[str]:
    yield from ("numpy", "numba", "llvmlite", "scipy")
    if spec.env.kind in ("gym", "atari"):
        yield from ("gymnasium", "box2d" if spec.env.kind == "gym" else "ale-py")
    if spec.algo.agent == "custom" or (spec.algo.agent == "dqn" and spec.net.backend == "torch"):
        yield "torch"


def _users_files(spec: RunSpec) -> set[Path]:
    """The modules that the spec names and, unless they are installed, those that they import."""
    names = [spec.algo.factory, spec.net.factory if spec.algo.agent == "dqn" else None]
    if spec.env.kind == "gym":
        names += [wrapper.get("_target_") for wrapper in spec.env.wrappers]
        names += [spec.env.id] if ":" in spec.env.id else []
    files: set[Path] = set()
    unread: list[Path] = []
    for name in filter(None, names):
        if name.startswith("__main__"):
            raise InputError(f"Workers cannot import {name}. Move the class to a module.")
        for path in _module_files(name):
            if not _is_installed(path):
                unread.append(path)
            else:
                files.update(path.parent.rglob("*.py") if path.stem == "__init__" else [path])
    while unread:
        if (path := unread.pop()) not in files:
            files.add(path)
            unread += (found for found in _imported_by(path) if not _is_installed(found))
    return files


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _imported_by(path: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Import(names=aliases):
                for alias in aliases:
                    yield from _module_files(alias.name)
            case ast.ImportFrom(module=module, names=aliases, level=level):
                for name in (".".join(filter(None, (module, alias.name))) for alias in aliases):
                    yield from (
                        _under(path.parents[level - 1], name) if level else _module_files(name)
                    )
            case ast.Constant(value=str(text)) if ENTRY_POINT.fullmatch(text):
                yield from _module_files(text)


def _module_files(name: str) -> Iterator[Path]:
    """What importing a dotted name would execute, found without executing it."""
    name = name.partition(":")[0]
    top = name.partition(".")[0]
    is_foreign = top.isidentifier() and top not in (*sys.stdlib_module_names, "bench", "__main__")
    if is_foreign and (found := find_spec(top)):
        for location in found.submodule_search_locations or [found.origin or ""]:
            yield from _under(Path(location).parent, name)


def _under(folder: Path, name: str) -> Iterator[Path]:
    for part in name.split("."):
        candidates = (folder / f"{part}.py", folder / part / "__init__.py")
        yield from (path for path in candidates if path.is_file())
        folder /= part


def _digest(path: Path) -> str:
    source = path.read_bytes()
    # Nobody edits a comment in another installed package, and parsing all of it would be slow.
    is_library = _is_installed(path) and not path.is_relative_to(PACKAGE)
    return hashlib.sha256(source if is_library else _syntax(source)).hexdigest()


@cache
def _syntax(source: bytes) -> bytes:
    """The source without its comments, docstrings and layout."""
    return ast.dump(_without_docstrings(ast.parse(source)), annotate_fields=False).encode()


def _without_docstrings(node: ast.AST) -> ast.AST:
    if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
        if ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        for child in node.body:
            _without_docstrings(child)
    return node
