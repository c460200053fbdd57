"""Objects that Python builds and kernels use, by named fields and methods.

    class Counter(Struct):
        counts: Indices
        total: int

        def add(self, key: int) -> None:  # compiled when a kernel calls it
            self.counts[key] += 1
            self.total += 1

A field is a ``bool``, ``int`` or ``float`` (zero at first), an array from
`pathopt.core.arrays`, another struct, or a tuple of structs. Attributes of any other
type are for Python alone, and only Python assigns to fields that are not numbers.

To a kernel a struct is one pointer to 64-bit words. A subclass extends its parent's words, so an
algorithm compiled once for the parent serves them all, through `virtual` methods.

Kernels trust those words. So a field's type is checked when it is assigned, and a struct reaches a
kernel, or another struct, only once all its arrays and structs have been assigned.
"""

import functools
import inspect
import reprlib
import struct
from array import array
from collections.abc import Callable, Iterator
from typing import Annotated, Any, ClassVar, Self, get_args, get_origin

import numpy as np
from numba import types
from numba.core.errors import NumbaError
from numba.np.numpy_support import as_dtype, from_dtype

from pathopt.core.errors import PathoptError
from pathopt.core.jit import backlog, calls, dependencies, lowering
from pathopt.core.jit.checks import is_user_code
from pathopt.core.jit.decorators import F, dispatcher

_NUMBERS = {bool: types.boolean, int: types.int64, float: types.float64, None: types.none}


def virtual(method: F) -> F:
    """Declare a method that subclasses may override. Its annotations are its signature.

    Of its array arguments, a user's override can write only to one that is declared as ``out``.
    """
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

    vectors_like: ClassVar[str] = ""
    """If it names an array, every vector that a virtual method takes has that array's length."""

    _numba_type_: ClassVar[Any]
    _words: ClassVar[int] = 1  # the first points back to the Python object
    _virtuals: ClassVar[dict[str, int]] = {}
    _references: ClassVar[tuple["_Reference", ...]] = ()
    _defaults: ClassVar[dict[str, Any]] = {}
    _memory: "array[int]"

    def __init_subclass__(cls) -> None:
        if sum(issubclass(base, Struct) for base in cls.__bases__) > 1:
            raise PathoptError(f"{cls.__name__} can extend only one struct")
        dependencies.register(cls)
        cls._numba_type_ = cls._numba_type_.of(cls)
        cls._virtuals, cls._defaults = dict(cls._virtuals), dict(cls._defaults)
        fields, values = cls._numba_type_.fields, dict(vars(cls))
        for name in fields.keys() & values.keys():
            delattr(cls, name)  # a value in the class's body would hide the inherited field
        for name, hint in inspect.get_annotations(cls, eval_str=True).items():
            if (kind := _compiled_type(hint)) is not None and not hasattr(hint, "_fields"):
                _add_field(cls, name, hint, kind)
        cls._defaults |= {name: values[name] for name in fields.keys() & values.keys()}
        methods = cls._numba_type_.methods
        for name, method in _methods(cls):
            if hasattr(method, "virtual"):
                cls._virtuals[name] = cls._words
                signature = functools.partial(_signature, method, cls)
                methods[name] = lowering.Virtual(method, signature, cls._words)
                cls._words += 1
            elif hasattr(method, "interpreted"):
                signature = functools.partial(_signature, method, cls)
                methods[name] = lowering.Interpreted(method, signature)
            else:
                methods[name] = calls.Direct(method)

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = object.__new__(cls)
        self._memory = memory = array("q", bytes(8 * cls._words))
        memory[0] = id(self)
        if cls._virtuals and is_user_code(cls):
            for word, entry in _entries(cls):  # type: ignore[arg-type]
                memory[word] = entry()  # at once, so that a slip is reported where it is made
        for name, value in cls._defaults.items():
            setattr(self, name, value)
        return self

    @functools.cached_property
    def _address(self) -> int:
        memory = self._memory
        for field in self._references:
            if not memory[field.word]:
                raise PathoptError(
                    f"{type(self).__name__}.{field.name} has no value; __init__ must assign it, "
                    "or call super().__init__"
                )
        for word, entry in _entries(type(self)):  # type: ignore[arg-type]
            memory[word] = memory[word] or entry.address
            if not memory[word]:
                backlog.tasks[functools.partial(memory.__setitem__, word)] = entry
        return memory.buffer_info()[0]

    @property
    def _ready_address(self) -> int:
        """What a kernel is given. All the virtual methods that it can reach are compiled first."""
        address, backlog.is_awaited = self._address, True
        backlog.finish()
        return address

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy and pickle by value: the words hold addresses, which must be written anew."""
        fields = self._numba_type_.fields
        names = [name for name in vars(self) if name in fields or not name.startswith("_")]
        names += [name for name, field in fields.items() if field.is_number]
        return self.__new__, (type(self),), (None, {name: getattr(self, name) for name in names})

    def override(self, method: Callable[..., Any]) -> None:
        """Give this one instance its own version of the virtual method of the same name."""
        address = _entry(type(self), method)()  # type: ignore[arg-type]
        if "_address" in vars(self):
            backlog.finish()  # which would otherwise put back the class's version
        self._memory[self._virtuals[method.__name__]] = address

    def twin(self) -> Self:
        """A shallow copy."""
        twin = self.__new__(type(self))
        twin._memory[1:] = self._memory[1:]
        vars(twin).update(vars(self), _memory=twin._memory)
        vars(twin).pop("_address", None)
        return twin

    def enlarge(self, rows: int) -> None:
        """Give the growing arrays at least this many rows, doubling so that growth stays linear."""
        # The first array's length stands for all, so it grows last, in case of a Ctrl-C.
        for name in reversed(self.growing):
            old = getattr(self, name)
            new = np.zeros((max(rows, 2 * len(old)), *old.shape[1:]), old.dtype)
            new[: len(old)] = old
            # A kernel up the stack may still be reading a row of the old array.
            vars(self).setdefault("_outgrown", []).append(old)
            setattr(self, name, new)


def _add_field(cls: type[Struct], name: str, hint: Any, kind: Any) -> None:
    fields, word = cls._numba_type_.fields, cls._words
    if name in fields:
        if fields[name].kind != kind:
            raise PathoptError(f"{cls.__name__} inherits a field {name!r} of another type")
        return
    if hint in _NUMBERS:
        setattr(cls, name, _Number(hint, word))
    else:
        setattr(cls, name, reference := _Reference.of(name, kind, word))
        cls._references += (reference,)
    fields[name] = lowering.Field(kind, word, name in cls.growing)
    cls._words += 1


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
    """A field that holds an address. The owner's dictionary keeps its value alive for Python.

    A smoother is built of some 200 of these, so each kind has its own short ``__set__``.
    """

    wanted: str

    def __init__(self, name: str, kind: Any, word: int) -> None:
        self.name, self.word = name, word

    @staticmethod
    def of(name: str, kind: Any, word: int) -> "_Reference":
        if lowering.is_struct(kind):
            return _StructField(name, kind, word)
        return (_TupleField if lowering.is_struct(kind.dtype) else _ArrayField)(name, kind, word)

    def mismatch(self, owner: Struct, found: str) -> PathoptError:
        return PathoptError(
            f"{type(owner).__name__}.{self.name} must be {self.wanted}, got {found}"
        )


class _ArrayField(_Reference):
    def __init__(self, name: str, kind: Any, word: int) -> None:
        super().__init__(name, kind, word)
        self.dtype, self.ndim = as_dtype(kind.dtype), kind.ndim
        self.wanted = f"a C-contiguous {self.ndim}-D array of {self.dtype}"

    def __set__(self, owner: Struct, value: Any) -> None:
        if not isinstance(value, np.ndarray):
            raise self.mismatch(owner, reprlib.repr(value))
        is_alike = value.dtype is self.dtype or value.dtype == self.dtype
        if not (is_alike and value.ndim == self.ndim and value.flags.c_contiguous):
            raise self.mismatch(owner, f"{value.dtype} of shape {value.shape}")
        owner._memory[self.word], owner.__dict__[self.name] = id(value), value


class _StructField(_Reference):
    def __init__(self, name: str, kind: Any, word: int) -> None:
        super().__init__(name, kind, word)
        self.struct, self.wanted = kind.struct, f"a {kind.struct.__name__}"

    def __set__(self, owner: Struct, value: Any) -> None:
        owner._memory[self.word], owner.__dict__[self.name] = self.address(value, owner), value

    def address(self, value: Any, owner: Struct) -> int:
        if not isinstance(value, self.struct):
            raise self.mismatch(owner, reprlib.repr(value))
        in_use = "_address" in owner.__dict__  # so a running kernel may see the value at once
        return value._ready_address if in_use else value._address  # type: ignore[no-any-return]


class _TupleField(_StructField):
    def __init__(self, name: str, kind: Any, word: int) -> None:
        super().__init__(name, kind.dtype, word)
        self.wanted = f"a tuple of {self.struct.__name__}"

    def __set__(self, owner: Struct, value: Any) -> None:
        if not isinstance(value, tuple):
            raise self.mismatch(owner, reprlib.repr(value))
        addresses = np.array([self.address(item, owner) for item in value], np.int64)
        owner._memory[self.word] = id(addresses)
        owner.__dict__.update({self.name: value, f"_{self.name}_addresses": addresses})


def _methods(cls: type) -> Iterator[tuple[str, Callable[..., Any]]]:
    for name, member in list(vars(cls).items()):
        method = getattr(member, "py_func", member)
        if inspect.isfunction(method) and not name.startswith("__"):
            yield name, method


def _compiled_type(hint: Any) -> Any:
    """The compiler's type for an annotation, or None if only Python can hold it."""
    if get_origin(hint) is Annotated:
        dtype, ndim = hint.__metadata__[0]
        return types.Array(from_dtype(dtype), ndim, "C")
    if get_origin(hint) is tuple and lowering.is_struct(item := _compiled_type(get_args(hint)[0])):
        return types.Array(item, 1, "C")
    fields = list(inspect.get_annotations(hint).values()) if hasattr(hint, "_fields") else []
    if fields and all(field in _NUMBERS for field in fields):  # a named tuple of numbers
        return types.BaseTuple.from_types([_NUMBERS[field] for field in fields], hint)
    return _NUMBERS.get(hint, getattr(hint, "_numba_type_", None))


def _signature(method: Callable[..., Any], owner: type[Struct], read_only: bool = False) -> Any:
    hints = inspect.get_annotations(method, eval_str=True)
    names = list(inspect.signature(method).parameters)[1:]
    kinds = {name: _compiled_type(hints.get(name, object)) for name in (*names, "return")}
    for name, kind in kinds.items():
        if kind is None:
            raise PathoptError(f"{method.__qualname__} needs a compiled type for {name!r}")
        if read_only and isinstance(kind, types.Array) and name != "out":
            kinds[name] = kind.copy(readonly=True)
    return kinds.pop("return")(owner._numba_type_, *kinds.values())


@functools.cache
def _entries(cls: type[Struct]) -> list[tuple[int, "_Entry"]]:
    """Each virtual method's word, and the version of it that this class has."""
    found = []
    for name, word in cls._virtuals.items():
        owner = next(base for base in cls.__mro__ if name in vars(base))
        struct: Any = owner if issubclass(owner, Struct) else cls  # the owner may be a mixin
        found.append((word, _entry(struct, getattr(cls, name))))
    return found


class _Entry:
    """A version of a virtual method. Calling it compiles it, and gives its address."""

    address = 0

    def __init__(self, owner: type[Struct], method: Callable[..., Any]) -> None:
        self.owner, self.method = owner, method

    def __call__(self) -> int:
        self.address = self.address or _compile(self.owner, self.method)
        return self.address

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker finds the class and the method by their names."""
        return _Entry, (self.owner, self.method)


def _compile(owner: type[Struct], method: Callable[..., Any]) -> int:
    """The method's first declaration gives its signature."""
    name, is_users = method.__name__, is_user_code(method)
    *_, first = (base for base in owner.__mro__ if issubclass(base, Struct) and name in vars(base))
    signature = _signature(getattr(first, name), owner, read_only=is_users)
    try:
        return lowering.address_of(_implementation(method), signature)
    except (NumbaError, TypeError) as error:
        if not is_users:
            raise
        raise PathoptError(f"{method.__qualname__} cannot be compiled. {error}") from None


_entry = functools.cache(_Entry)
_implementation = functools.cache(functools.partial(dispatcher, no_cpython_wrapper=True))
Struct._numba_type_ = lowering.StructType.of(Struct)
Struct._numba_type_.methods["enlarge"] = lowering.Interpreted(
    Struct.enlarge, lambda: _signature(Struct.enlarge, Struct)
)
