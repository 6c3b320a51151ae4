"""Ordinary classes that numba can compile. All of the machinery for that is here.

A `Part` is built by a plain `__init__`. If every attribute is then a number, an array, a generator
or another compiled part, its methods run compiled, whether called from Python or from compiled
code. If one is anything else, such as a torch network, the same source runs interpreted.

Compiled code sees a part as the address of a block of 8-byte words, which Python owns. Unlike a
numba structref it is not reference-counted, which would cost more than a tabular update does. So an
array returned by a compiled method is a view into the part: copy it to keep it.
"""

import ctypes
import functools
import hashlib
import inspect
import os
import struct
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar, TypeVar, cast

import numba
import numpy as np
import platformdirs
from filelock import FileLock
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, event
from numba.core.typing import templates
from numba.np.arrayobj import populate_array

Function = TypeVar("Function", bound=Callable[..., Any])
Fields = tuple[tuple[str, types.Type], ...]

WORD = ir.IntType(64)
SCALARS = {bool: types.boolean, int: types.int64, float: types.float64}
GENERATOR = numba.typeof(np.random.default_rng(0))

on_compile: list[Callable[[], None]] = []


def _cache_folder() -> Path:
    """Keyed by the source, as numba's own cache misses an edit to a callee in another file."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    key = hashlib.sha256(b"".join(text for text in sources if b"bench.compiled import" in text))
    key.update(Path(__file__).read_bytes())
    key.update(repr((numba.__version__, numba.config.BOUNDSCHECK)).encode())
    root = Path(os.environ.get("QBENCH_CACHE") or platformdirs.user_cache_dir("qbench"))
    folder = root / key.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # a read-only home costs a compile, not the run
        return Path(tempfile.mkdtemp(prefix="qbench-"))
    return folder


class _CompilerTurn(event.Listener):
    """One process uses the cache at a time: numba's index is not safe against two writers."""

    def __init__(self, folder: Path) -> None:
        self.lock = FileLock(folder / "lock")
        self.seconds = self.started = 0.0

    def on_start(self, _: event.Event) -> None:
        if not self.lock.is_locked:
            self.started = time.perf_counter()
        self.lock.acquire()

    def on_end(self, _: event.Event) -> None:
        self.lock.release()
        if not self.lock.is_locked:
            self.seconds += time.perf_counter() - self.started


class _CompileNotice(event.Listener):
    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("bench."):
            for callback in on_compile:
                callback()

    def on_end(self, _: event.Event) -> None:
        pass


_CACHE = _cache_folder()
_turn = _CompilerTurn(_CACHE)
event.register("numba:compiler_lock", _turn)
event.register("numba:compile", _CompileNotice())


def running_seconds() -> float:
    """A clock that stands still while code is being compiled or loaded."""
    return time.perf_counter() - _turn.seconds


def kernel(function: Function, fastmath: set[str] | bool = False) -> Function:
    """Compile a function on first use, and keep it on disk."""
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
    compiled = numba.njit(
        function,
        cache=True,
        error_model="numpy",
        fastmath=fastmath,
        no_cfunc_wrapper=True,
        # Calls would triple a table's step. A network's would only take longer to compile.
        forceinline=not function.__module__.startswith("bench.deep"),
    )
    numba.config.CACHE_DIR = theirs
    return cast(Function, compiled)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, and so vectorised. NaN and infinity still propagate."""
    return kernel(function, fastmath={"reassoc", "contract", "nsz"})


def over_parts(function: Function) -> Function:
    """Run `function` compiled if all the parts that it is given are, and interpreted if not."""
    compiled = kernel(function)

    @functools.wraps(function)
    def choose(*arguments: Any) -> Any:
        is_compiled = all(_numba_type(_kind(argument)) for argument in arguments)
        return (compiled if is_compiled else function)(*arguments)

    return cast(Function, choose)


class PartType(types.Type):
    def __init__(self, owner: str, fields: Fields) -> None:
        self.owner, self.fields = owner, dict(fields)
        self.offsets, self.layout = {}, ""
        for name, kind in fields:
            self.offsets[name] = len(self.layout)
            words = 1 + kind.ndim if isinstance(kind, types.Array) else 1  # address, then shape
            self.layout += "d" if kind == types.float64 else "q" * words
        super().__init__(f"{owner}_{hashlib.sha256(repr(fields).encode()).hexdigest()[:12]}")


class _CompileAfterInit(type):
    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        part = super().__call__(*arguments, **keywords)
        values = vars(part).values()
        if compiled := _compiled_class(cls, tuple(vars(part)), tuple(map(_kind, values))):
            block = bytearray(compiled._layout.pack(*_words(values)))
            part.__class__ = compiled
            part._integers, part._reals = memoryview(block).cast("q"), memoryview(block).cast("d")
            part._address = ctypes.addressof((ctypes.c_char * 0).from_buffer(block))
        return part


class Part(metaclass=_CompileAfterInit):
    """Methods may assign to numbers and write into arrays, but never replace an array or part."""

    _kernels: ClassVar[dict[str, dict[str, Any]]] = {}

    def __init_subclass__(cls) -> None:
        if "_numba_type_" not in vars(cls):
            methods = inspect.getmembers(cls, inspect.isfunction)
            kernels = {name: kernel(method) for name, method in methods if name[:2] != "__"}
            Part._kernels[cls.__qualname__] = kernels
            for method in kernels.values():
                _lower_method(method)


def attributes_of(part: Part) -> dict[str, Any]:
    return {name: getattr(part, name) for name in vars(part) if not name.startswith("_")}


def _kind(value: Any) -> Any:
    if type(value) is np.ndarray and value.flags.c_contiguous:
        return value.dtype, value.ndim
    return type(value)


def _numba_type(kind: Any) -> types.Type | None:
    if isinstance(kind, tuple):
        return types.Array(numba.from_dtype(kind[0]), kind[1], "C")
    if kind is np.random.Generator:
        return GENERATOR
    return SCALARS.get(kind) or getattr(kind, "_numba_type_", None)


_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _words(values: Iterable[Any]) -> Iterator[float]:
    for value in values:
        if type(value) in SCALARS:
            yield value
        elif type(value) is np.ndarray:
            yield from (value.ctypes.data, *value.shape)
        elif type(value) is np.random.Generator:
            yield _capsule_pointer(value.bit_generator.capsule, b"BitGenerator")
        else:
            yield value._address


@functools.cache
def _compiled_class(cls: type, names: tuple[str, ...], kinds: tuple[Any, ...]) -> Any:
    """`cls` with compiled methods and its numbers kept in the block of words, if it can be."""
    fields = tuple(zip(names, map(_numba_type, kinds), strict=True))
    if not all(kind for _, kind in fields):
        return None
    part_type = PartType(cls.__qualname__, fields)

    def number(offset: int, kind: types.Type) -> property:
        view = "_reals" if kind == types.float64 else "_integers"
        convert = next(python for python, compiled in SCALARS.items() if compiled == kind)
        return property(
            lambda self: convert(getattr(self, view)[offset]),
            lambda self, value: getattr(self, view).__setitem__(offset, value),
        )

    members = {"_numba_type_": part_type, **Part._kernels[cls.__qualname__]}
    members["_layout"] = struct.Struct(part_type.layout)
    for name, kind in fields:
        if kind in SCALARS.values():
            members[name] = number(part_type.offsets[name], kind)
    return type(cls.__name__, (cls,), members)


@extending.register_model(PartType)
class _PartModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, part_type: PartType) -> None:
        super().__init__(manager, part_type, WORD.as_pointer())


@extending.unbox(PartType)
def _unbox(_: PartType, part: Any, unboxer: Any) -> Any:
    address = unboxer.pyapi.object_getattr_string(part, "_address")
    pointer = unboxer.pyapi.long_as_voidptr(address)
    unboxer.pyapi.decref(address)
    return extending.NativeValue(unboxer.builder.bitcast(pointer, WORD.as_pointer()))


@templates.infer_getattr
class _PartAttributes(templates.AttributeTemplate):
    key = PartType

    def generic_resolve(self, part: PartType, name: str) -> types.Type | None:
        method = Part._kernels[part.owner].get(name)
        if method is None:
            return part.fields.get(name)

        class Call(templates.AbstractTemplate):
            key = method

            def generic(self, arguments: tuple[types.Type, ...], _: Any) -> Any:
                given = (part, *map(types.unliteral, arguments))
                return types.Dispatcher(method).get_call_type(self.context, given, {}).as_method()

        return types.BoundFunction(Call, part)


def _lower_method(method: Any) -> None:
    @extending.lower_builtin(method, PartType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = context.get_function(types.Dispatcher(method), signature)
        context.add_linking_libs(function.libs)
        return function(builder, arguments)


def _field(context: Any, builder: Any, part: PartType, block: Any, name: str) -> Any:
    slot = builder.gep(block, [WORD(part.offsets[name])])
    return builder.bitcast(slot, context.get_data_type(part.fields[name]).as_pointer())


@extending.lower_getattr_generic(PartType)
def _get(context: Any, builder: Any, part: PartType, block: Any, name: str) -> Any:
    def word(base: Any, index: int) -> Any:
        return builder.load(builder.gep(base, [WORD(index)]))

    kind, offset = part.fields[name], part.offsets[name]
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder)
        shape = [word(block, offset + 1 + axis) for axis in range(kind.ndim)]
        strides = [WORD(kind.dtype.bitwidth // 8 if kind.dtype != types.boolean else 1)]
        for length in shape[:0:-1]:
            strides.insert(0, builder.mul(length, strides[0]))
        data = builder.inttoptr(word(block, offset), array.data.type)
        return populate_array(array, data, shape, strides, strides[-1], meminfo=None)._getvalue()
    if kind == GENERATOR:
        generator = cgutils.create_struct_proxy(kind)(context, builder)
        bits_type = context.data_model_manager[kind].get_type("bit_generator")
        bits = cgutils.create_struct_proxy(bits_type)(context, builder)
        source = builder.inttoptr(word(block, offset), WORD.as_pointer())  # NumPy's bitgen_t
        members = ("state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double")
        for index, member in enumerate(members):
            setattr(bits, member, word(source, index))
        generator.bit_generator = bits._getvalue()
        return generator._getvalue()
    return context.unpack_value(builder, kind, _field(context, builder, part, block, name))


@extending.lower_setattr_generic(PartType)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    part, given = signature.args
    kind = part.fields[name]
    if kind not in SCALARS.values():
        raise TypeError(f"{part.owner}.{name} is not a number, so it cannot be replaced.")
    value = context.cast(builder, arguments[1], given, kind)
    context.pack_value(builder, kind, value, _field(context, builder, part, arguments[0], name))
