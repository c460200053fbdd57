"""Objects that Python builds and kernels use, by named fields and methods.

    class Tally(Struct):
        counts: Indices
        total: int

        def add(self, key: int) -> None:  # compiled when a kernel calls it
            self.counts[key] += 1
            self.total += 1

A field is a ``bool``, ``int`` or ``float`` (zero at first), an array from
:mod:`pathopt.core.arrays`, another struct, or a tuple of structs. Attributes of any other
type are for Python alone, and only Python assigns to fields that are not numbers.

To a kernel a struct is one pointer to 64-bit words. A subclass extends its parent's words, so an
algorithm compiled once for the parent serves them all, through :func:`virtual` methods.
"""

import functools
import inspect
import struct
from array import array
from collections.abc import Callable, Iterator
from typing import Annotated, Any, ClassVar, Self, get_args, get_origin

import numpy as np
from numba import types
from numba.np.numpy_support import as_dtype

from pathopt.core import lowering
from pathopt.core.compile import F, kernel

_NUMBERS = {bool: types.boolean, int: types.int64, float: types.float64, None: types.none}


def virtual(method: F) -> F:
    """Declare a method that subclasses may override. Its annotations are its signature."""
    vars(method)["virtual"] = True
    return method


def interpreted(method: F) -> F:
    """Let kernels call a method that runs in Python, with the GIL.

    It takes numbers, structs and vectors (as fresh copies), and returns a number or ``None``.
    An exception that it raises, Ctrl-C included, reaches the kernel's caller unchanged.
    """
    vars(method)["interpreted"] = True
    return method


class Struct:
    """Base class of all structs."""

    growing: ClassVar[tuple[str, ...]] = ()
    """The arrays that may be replaced while a kernel runs. It takes the others to stay put."""

    _numba_type_: ClassVar[Any] = lowering.StructType.of(None)
    _words: ClassVar[int] = 1  # the first points back to the Python object
    _virtuals: ClassVar[dict[str, int]] = {}
    _memory: "array[int]"
    _address: int

    def __init_subclass__(cls) -> None:
        cls._numba_type_ = cls._numba_type_.of(cls)
        cls._virtuals = dict(cls._virtuals)
        for name, hint in inspect.get_annotations(cls).items():
            if (kind := _compiled_type(hint)) is not None:
                word = cls._words
                field = _Number(hint, word) if hint in _NUMBERS else _Reference(name, kind, word)
                setattr(cls, name, field)
                cls._numba_type_.fields[name] = lowering.Field(kind, word, name in cls.growing)
                cls._words += 1
        for name, method in _methods(cls):
            if hasattr(method, "virtual"):
                cls._virtuals[name] = cls._words
                signature = functools.partial(_signature, method, cls)
                lowering.add_virtual(cls._numba_type_, name, signature, cls._words)
                cls._words += 1
            elif hasattr(method, "interpreted"):
                signature = functools.partial(_signature, method, cls)
                lowering.add_interpreted(cls._numba_type_, name, signature)
            else:
                lowering.add_method(cls._numba_type_, name, method)

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = object.__new__(cls)
        self._memory = memory = _blank(cls)[:]  # type: ignore[arg-type]
        self._address = memory.buffer_info()[0]
        memory[0] = id(self)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy and pickle by value: the words hold addresses, which must be written anew."""
        names = [name for name in vars(self) if not name.startswith("_")]
        names += [name for name, field in self._numba_type_.fields.items() if field.is_number]
        return self.__new__, (type(self),), (None, {name: getattr(self, name) for name in names})

    def override(self, method: Callable[..., Any]) -> None:
        """Give this one instance its own version of the virtual method of the same name."""
        self._memory[self._virtuals[method.__name__]] = _address(type(self), method)  # type: ignore[arg-type]

    def twin(self) -> Self:
        """A shallow copy."""
        twin = self.__new__(type(self))
        twin._memory[1:] = self._memory[1:]
        vars(twin).update({**vars(self), **vars(twin)})
        return twin

    def enlarge(self, rows: int) -> None:
        """Give the growing arrays at least this many rows, doubling so that growth stays linear."""
        for name in self.growing:
            old = getattr(self, name)
            new = np.zeros((max(rows, 2 * len(old)), *old.shape[1:]), old.dtype)
            new[: len(old)] = old
            setattr(self, name, new)
            # A kernel up the stack may still be reading a row of the old array.
            vars(self).setdefault("_outgrown", []).append(old)


class _Number:
    def __init__(self, convert: type, word: int) -> None:
        self.convert, self.offset = convert, 8 * word
        self.format = struct.Struct("d" if convert is float else "q")

    def __get__(self, owner: Struct | None, _: type) -> Any:
        if owner is None:
            return self
        return self.convert(self.format.unpack_from(owner._memory, self.offset)[0])

    def __set__(self, owner: Struct, value: Any) -> None:
        self.format.pack_into(owner._memory, self.offset, self.convert(value))


class _Reference:
    """An array or a struct. The owner's dictionary keeps it alive and serves it to Python."""

    def __init__(self, name: str, kind: Any, word: int) -> None:
        self.name, self.kind, self.word = name, kind, word
        if isinstance(kind, types.Array) and not lowering.is_struct(kind.dtype):
            self.layout = as_dtype(kind.dtype), kind.ndim, True

    def __set__(self, owner: Struct, value: Any) -> None:
        owner.__dict__[self.name] = value
        if isinstance(value, Struct):
            owner._memory[self.word] = value._address
            return
        if type(value) is tuple:
            value = np.array([item._address for item in value], np.int64)
            owner.__dict__[f"_{self.name}_addresses"] = value
        elif (value.dtype, value.ndim, value.flags.c_contiguous) != self.layout:
            raise TypeError(f"{self.name} must be {self.kind}, got {value.dtype}{value.shape}")
        owner._memory[self.word] = id(value)


def _methods(cls: type) -> Iterator[tuple[str, Callable[..., Any]]]:
    for name, member in list(vars(cls).items()):
        method = getattr(member, "py_func", member)
        if inspect.isfunction(method) and not name.startswith("__"):
            yield name, method


def _compiled_type(hint: Any) -> Any:
    """The compiler's type for an annotation, or None if only Python can hold it."""
    if get_origin(hint) is Annotated:
        return hint.__metadata__[0]
    if get_origin(hint) is tuple and lowering.is_struct(item := _compiled_type(get_args(hint)[0])):
        return types.Array(item, 1, "C")
    return _NUMBERS.get(hint, getattr(hint, "_numba_type_", None))


def _signature(method: Callable[..., Any], owner: type[Struct]) -> Any:
    hints = inspect.get_annotations(method, eval_str=True)
    result = _compiled_type(hints.pop("return"))
    return result(owner._numba_type_, *map(_compiled_type, hints.values()))


@functools.cache
def _blank(cls: type[Struct]) -> "array[int]":
    """The words of a new instance: zeros, and the addresses of its virtual methods."""
    words = array("q", [0] * cls._words)
    for name, word in cls._virtuals.items():
        owner = next(base for base in cls.__mro__ if name in vars(base))
        words[word] = _address(owner, getattr(cls, name))
    return words


@functools.cache
def _address(owner: type[Struct], method: Callable[..., Any]) -> int:
    """Of a version of a virtual method, whose first declaration gives its signature."""
    *_, first = (base for base in owner.__mro__ if method.__name__ in vars(base))
    signature = _signature(getattr(first, method.__name__), owner)
    return lowering.address_of(_implementation(method), signature)


_implementation = functools.cache(kernel)
lowering.add_interpreted(Struct._numba_type_, "enlarge", lambda: _signature(Struct.enlarge, Struct))
