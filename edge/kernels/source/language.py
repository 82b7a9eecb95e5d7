"""What kernels are written with: typed pointers, scratch memory on the stack, and two decorators.

A kernel cannot allocate, raise, copy slices, call the maths library (`sqrt` is an instruction) or use a variable
`range` step. Numba widens every integer result to 64 bits, which leaves vector lanes mostly empty. Casting back with
`i16` or `i32` cures a short expression; a longer one needs `plus`, `minus` and the rest, which never widen.
"""

import inspect
import math
from collections.abc import Callable
from types import ModuleType
from typing import Annotated, Any, Protocol, TypeVar, cast, get_args

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from edge.kernels.records import dtype_of

Function = TypeVar("Function", bound=Callable[..., Any])


class Pointer(Protocol):
    """A C pointer: no length, no bounds check and no wrapping of negative indices."""

    def __getitem__(self, index: int) -> Any: ...
    def __setitem__(self, index: int, value: Any) -> None: ...


U8 = Annotated[Pointer, types.CPointer(types.uint8)]
U32 = Annotated[Pointer, types.CPointer(types.uint32)]
I16 = Annotated[Pointer, types.CPointer(types.int16)]
I32 = Annotated[Pointer, types.CPointer(types.int32)]
I64 = Annotated[Pointer, types.CPointer(types.int64)]
F32 = Annotated[Pointer, types.CPointer(types.float32)]
F64 = Annotated[Pointer, types.CPointer(types.float64)]

# Each is a cast, and names an element type for `scratch` and `pointer`.
Integer = Callable[[float], int]
u8: Integer = types.uint8
u32: Integer = types.uint32
u64: Integer = types.uint64
i16: Integer = types.int16
i32: Integer = types.int32
i64: Integer = types.int64
f32: Callable[[float], float] = types.float32
f64: Callable[[float], float] = types.float64


def record(fields: type) -> Any:
    """The type of a pointer to one of `edge.kernels.records`, whose fields are then attributes."""
    return numba.from_dtype(dtype_of(fields))


def inline(function: Function) -> Function:
    """A helper of kernels. LLVM inlines it, so constant arguments specialise it."""
    return cast(Function, numba.njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True)(function))


def export(function: Function) -> Function:
    """A kernel that Python calls. It takes pointers, records, `int`s and `float`s, and returns an `int`."""
    helper = inline(function)
    vars(helper)["exported"] = function
    return helper


def compile_exports(module: ModuleType) -> dict[str, Any]:
    """The module's own exports as C functions, by name."""
    compiled = {}
    for name, value in vars(module).items():
        function = getattr(value, "exported", None)
        if function is not None and function.__module__ == module.__name__:
            hints = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
            signature = types.int64(*({int: i64, float: f64}.get(hint) or get_args(hint)[1] for hint in hints))
            compiled[name] = numba.cfunc(signature, error_model="numpy")(function)
    return compiled


def _at(_: Any, base: Any, offset: Any) -> Any:
    """`at(base, offset)`: the pointer `offset` elements on."""
    return base(base, i64), lambda _, builder, __, args: builder.gep(args[0], [args[1]])


def _pointer(_: Any, element: Any, address: Any) -> Any:
    """`pointer(u8, address)`: an integer as a pointer."""
    result = types.CPointer(element.instance_type)
    return result(element, i64), lambda ctx, builder, _, args: builder.inttoptr(args[1], ctx.get_value_type(result))


def _scratch(_: Any, element: Any, count: Any) -> Any:
    """`scratch(i32, COUNT)`: uninitialised stack memory, good until the calling function returns."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(element.instance_type), size=count.literal_value)

    return types.CPointer(element.instance_type)(element, count), generate


def _load_word(_: Any, base: Any) -> Any:
    """`load_word(bytes)`: eight bytes at any alignment as one uint64, the first of them lowest."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(builder.bitcast(args[0], context.get_value_type(types.CPointer(u64))), align=1)

    return types.uint64(base), generate


def _trailing_zeros(_: Any, word: Any) -> Any:
    """`trailing_zeros(word)`: the position of the lowest set bit of a uint64 that is not 0."""
    return types.int64(u64), lambda _, builder, __, args: builder.cttz(args[0], cgutils.true_bit)


def _prefetch(_: Any, base: Any) -> Any:
    """`prefetch(bytes)`: start loading them into the cache. Any address will do."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        read, nearest_cache, data = (context.get_constant(types.int32, value) for value in (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [args[0].type, *[read.type] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [args[0], read, nearest_cache, data])
        return context.get_dummy_value()

    return types.void(base), generate


def _same_width(instruction: str) -> Callable[[int, int], int]:
    """An operation on two integers that takes, and wraps around in, the type of the first."""

    def operation(_: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda _, builder, __, args: getattr(builder, instruction)(*args)

    return cast(Callable[[int, int], int], intrinsic(operation))


plus, minus, times = _same_width("add"), _same_width("sub"), _same_width("mul")
shift_left, shift_right = _same_width("shl"), _same_width("ashr")
prefetch: Callable[[Pointer], None] = intrinsic(_prefetch)
load_word: Callable[[Pointer], int] = intrinsic(_load_word)
trailing_zeros: Callable[[int], int] = intrinsic(_trailing_zeros)
at: Callable[[Pointer, int], Pointer] = intrinsic(_at)
pointer: Callable[[Any, int], Pointer] = intrinsic(_pointer)
scratch: Callable[[Any, int], Pointer] = intrinsic(prefer_literal=True)(_scratch)


@inline
def length(z: complex) -> float:
    """`abs`, which would call the maths library."""
    return math.sqrt(z.real * z.real + z.imag * z.imag)


@inline
def ratio(a: complex, b: complex) -> complex:
    """`a / b`, which could raise."""
    return a * b.conjugate() * (1 / (b.real * b.real + b.imag * b.imag))


@inline
def gap(a: int, b: int) -> int:
    """|a − b| for two bytes."""
    return minus(max(a, b), min(a, b))


@inline
def high_product(a: int, b: int) -> int:
    """a·b / 65536 for two int16 values, rounded down: one vector instruction."""
    return i16(shift_right(times(i32(a), b), 16))


@inline
def dot(a: I16, b: I16, count: int) -> int:
    """The caller sees to it that the sum fits 32 bits."""
    total = i32(0)
    for i in range(count):
        total = plus(total, times(i32(a[i]), b[i]))
    return total
