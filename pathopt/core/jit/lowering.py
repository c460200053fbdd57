"""Teaches numba about structs: how to reach a field and how to call each kind of method."""

import functools
import importlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

from pathopt.core.jit import calls, memory
from pathopt.core.jit.checks import is_checked
from pathopt.core.jit.library import Library

_WORD, _INT = ir.IntType(64), ir.IntType(32)
_WORDS = _WORD.as_pointer()
_FLOAT64 = np.dtype(np.float64).num
# An array field holds the ndarray itself. These are words of NumPy's PyArrayObject.
_NDARRAY_DATA = object.__basicsize__ // 8
_NDARRAY_SHAPE = _NDARRAY_DATA + 2
_DEEPEST_CALL = 1000
_VECTOR = types.Array(types.float64, 1, "C")
_NUMBERS = (types.Number, types.Boolean)
_RETURNED = (*_NUMBERS, types.NoneType)


class Field(NamedTuple):
    kind: Any
    word: int
    growing: bool

    @property
    def is_number(self) -> bool:
        return isinstance(self.kind, _NUMBERS)


class StructType(types.Type):  # type: ignore[misc]
    """The compiler's view of one struct class. These types mirror the classes' inheritance."""

    struct: ClassVar[Any] = None
    fields: ClassVar[dict[str, Field]] = {}
    methods: ClassVar[dict[str, calls.Callee]] = {}

    @classmethod
    def of(cls, struct: type) -> "StructType":
        name = f"{struct.__module__}:{struct.__qualname__}"
        members = {"struct": struct, "fields": dict(cls.fields), "methods": dict(cls.methods)}
        subtype = type(name, (cls,), members)
        register_model(subtype)(_Pointer)
        return subtype(name)  # type: ignore[no-any-return]

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return Conversion.safe if is_struct(other) and isinstance(self, type(other)) else None

    def __reduce__(self) -> tuple[Any, ...]:
        return _find_type, (self.name,)


def _find_type(name: str) -> Any:
    module, _, struct = name.partition(":")
    return getattr(importlib.import_module(module), struct)._numba_type_


def is_struct(kind: Any) -> bool:
    return isinstance(kind, StructType)


class _Pointer(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


def _unbox(kind: Any, struct: Any, c: Any) -> Any:
    # A kernel that calls no virtual method need not wait for any to be compiled.
    library = c.context.active_code_library
    waits = not isinstance(library, Library) or library.may_call_virtuals()
    address = c.pyapi.object_getattr_string(struct, "_ready_address" if waits else "_address")
    failed, pointer = (
        cgutils.is_null(c.builder, address),
        cgutils.alloca_once(c.builder, c.pyapi.voidptr),
    )
    with c.builder.if_then(c.builder.not_(failed), likely=True):
        c.builder.store(c.pyapi.long_as_voidptr(address), pointer)
        c.pyapi.decref(address)
    return NativeValue(c.builder.bitcast(c.builder.load(pointer), _WORD.as_pointer()), failed)


def _word(builder: Any, struct: Any, word: int, holding: Any) -> Any:
    return builder.bitcast(builder.gep(struct, [_WORD(word)]), holding.as_pointer())


class _Members(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, struct: Any, name: str) -> Any:
        if name in struct.methods:
            return calls.bound(struct.methods[name], struct)
        return struct.fields[name].kind if name in struct.fields else None


def _get(context: Any, builder: Any, struct_type: Any, struct: Any, name: str) -> Any:
    field = struct_type.fields[name]
    kind = field.kind

    def load(words: Any, word: int, holding: Any, *, constant: bool = True, to: int = 0) -> Any:
        """If it gives a pointer, ``to`` is how many words there are sure to be at that address."""
        value = builder.load(_word(builder, words, word, holding))
        memory.mark(value, f"word {word}" if words is struct else "layout")
        if constant:
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
        if to:
            memory.mark_readable(value, to)
        return value

    if is_struct(kind):
        return load(struct, field.word, _WORDS, to=kind.struct._words)
    if field.is_number:
        model = context.data_model_manager[kind]
        value = load(struct, field.word, model.get_data_type(), constant=False)
        return model.from_data(builder, value)
    ndarray = load(struct, field.word, _WORDS, constant=not field.growing, to=_NDARRAY_SHAPE + 1)
    extents = load(ndarray, _NDARRAY_SHAPE, _WORDS, to=kind.ndim)
    shape = [load(extents, axis, _WORD) for axis in range(kind.ndim)]
    data = load(ndarray, _NDARRAY_DATA, context.get_data_type(kind.dtype).as_pointer())
    return memory.array(context, builder, kind, data, shape)


def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    field = signature.args[0].fields[name]
    if not field.is_number:
        raise TypeError(f"a kernel cannot assign to {name}: Python owns it")
    value = context.cast(builder, args[1], signature.args[1], field.kind)
    pointer = _word(builder, args[0], field.word, context.get_data_type(field.kind))
    data = context.data_model_manager[field.kind].as_data(builder, value)
    memory.mark(builder.store(data, pointer), f"word {field.word}")


unbox(StructType)(_unbox)
infer_getattr(_Members)
lower_getattr_generic(StructType)(_get)
lower_setattr_generic(StructType)(_set)
lower_cast(StructType, StructType)(lambda context, builder, source, target, struct: struct)


class _Declared:
    """A method whose annotations are its signature."""

    def __init__(self, method: Callable[..., Any], declared: Callable[[], Any]) -> None:
        self.method, self.name, self.declared = method, method.__name__, functools.cache(declared)

    def __repr__(self) -> str:
        return self.method.__qualname__

    def signature(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        declared = self.declared()
        if keywords or len(args) != len(declared.args) or not all(map(_fits, args, declared.args)):
            raise TypingError(f"{self.name} takes {declared.args[1:]}, but got {args[1:]}")
        # Numbers are converted. Anything else that fits has the declared type's bits already.
        kinds = zip(args, declared.args, strict=True)
        args = tuple(wanted if isinstance(kind, _NUMBERS) else kind for kind, wanted in kinds)
        return declared.replace(args=args, pysig=inspect.signature(self.method))


def _fits(given: Any, declared: Any) -> bool:
    """A cast of a struct or an array changes no bits, so a wrong one would misread memory."""
    if isinstance(declared, types.Array):
        return isinstance(given, types.Array) and given.copy(readonly=False) == declared
    if is_struct(declared):
        return isinstance(given, type(declared))
    return bool(given == declared) or isinstance(given, _NUMBERS)


class Virtual(_Declared):
    """A method that is called through the address in one of the struct's words."""

    def __init__(self, method: Callable[..., Any], declared: Callable[[], Any], word: int) -> None:
        super().__init__(method, declared)
        self.word = word

    def emit(self, context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, declared, word = self.name, self.declared(), self.word
        convention, types_ = context.call_conv, (declared.return_type, declared.args)
        pointer = _word(builder, args[0], word, convention.get_function_type(*types_).as_pointer())
        if calls.is_ours(context):
            return calls.call_briefly(context, builder, builder.load(pointer), declared, args)
        with _guarding(context, builder, name, declared, args) if is_checked() else nullcontext():
            status, result = convention.call_function(builder, builder.load(pointer), *types_, args)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result


@contextmanager
def _guarding(context: Any, builder: Any, name: str, declared: Any, args: Any) -> Iterator[None]:
    """Around a checked kernel's virtual call, which may reach unchecked code, or never end."""

    def length(kind: Any, array: Any) -> Any:
        return context.make_array(kind)(context, builder, array).nitems

    owner = declared.args[0]
    if field := owner.struct.vectors_like:
        wanted = length(owner.fields[field].kind, _get(context, builder, owner, args[0], field))
        for kind, value in zip(declared.args, args, strict=True):
            if isinstance(kind, types.Array):
                wrong = builder.icmp_signed("!=", length(kind, value), wanted)
                with cgutils.if_unlikely(builder, wrong):
                    message = f"{name} was given a vector of the wrong length"
                    context.call_conv.return_user_exc(builder, IndexError, (message,))

    depth = cgutils.add_global_variable(builder.module, _WORD, "call_depth")
    depth.initializer, depth.linkage = _WORD(0), "internal"
    before = builder.atomic_rmw("add", depth, _WORD(1), "monotonic")
    with cgutils.if_unlikely(builder, builder.icmp_signed(">", before, _WORD(_DEEPEST_CALL))):
        builder.atomic_rmw("sub", depth, _WORD(1), "monotonic")
        context.call_conv.return_user_exc(builder, RecursionError, (f"{name} calls itself",))
    yield
    builder.atomic_rmw("sub", depth, _WORD(1), "monotonic")


class Interpreted(_Declared):
    """A method that runs in Python."""

    def emit(self, context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, declared = self.name, self.declared()
        arrays = {kind for kind in declared.args if isinstance(kind, types.Array)}
        if arrays - {_VECTOR} or not isinstance(declared.return_type, _RETURNED):
            raise TypingError(f"{name} may take no array but a Vector, and return only a number")
        python = context.get_python_api(builder)
        gil = python.gil_ensure()
        objects = [
            _to_python(context, builder, python, kind, value)
            for kind, value in zip(declared.args, args, strict=True)
        ]
        answer = python.call_method(objects[0], name, objects[1:])
        for argument in objects:
            python.decref(argument)

        def leave_if(failed: Any) -> None:
            with cgutils.if_unlikely(builder, failed):
                python.gil_release(gil)
                context.call_conv.return_exc(builder)

        leave_if(cgutils.is_null(builder, answer))
        result = python.to_native_value(declared.return_type, answer)
        python.decref(answer)
        leave_if(result.is_error)
        python.gil_release(gil)
        return result.value


def _to_python(context: Any, builder: Any, python: Any, kind: Any, value: Any) -> Any:
    if is_struct(kind):
        owner = builder.load(_word(builder, value, 0, python.pyobj))
        python.incref(owner)
        return owner
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        pointer = _WORD.as_pointer()
        prototype = ir.FunctionType(python.pyobj, [_INT, pointer, pointer, pointer, _INT, _INT])
        new = cgutils.get_or_insert_function(builder.module, prototype, "numba_ndarray_new")
        shape, null = cgutils.alloca_once_value(builder, array.nitems), pointer(None)
        copy = builder.call(new, [_INT(1), shape, null, null, _INT(_FLOAT64), _INT(8)])
        data = builder.load(_word(builder, builder.bitcast(copy, pointer), _NDARRAY_DATA, pointer))
        cgutils.raw_memcpy(builder, data, array.data, array.nitems, array.itemsize)
        return copy
    return python.from_native_value(kind, value)


def address_of(compiled: Any, signature: Any) -> int:
    """Compile a kernel, or load it from the cache, and find its machine code."""
    compiled.compile(signature)
    result = compiled.overloads[signature.args]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
