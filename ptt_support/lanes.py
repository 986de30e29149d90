"""Eight floats side by side, one for each of eight problems, as a scalar type for kernels.

Code written with `Lanes` reads as if it handled one problem, and each operation is one vector
instruction. Leaving that to the compiler's loop vectoriser is several times slower, because it
cannot keep the lanes in registers across the irregular loops.

Only this module, `numba_glue` and `kernel_cache` use numba's private parts.
"""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from ptt_support.arrays import Floats, aligned_empty

WIDTH = 8
Lanes = Any  # exists only in compiled code; supports + − * / with itself and with floats

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


def empty(*shape: int) -> Floats:
    """An array of shape (*shape, WIDTH) whose rows each fill one cache line."""
    return aligned_empty(*shape, WIDTH)


def spread(stacked: Floats) -> Floats:
    """A first axis of up to WIDTH entries becomes the last. Spare lanes repeat the last entry."""
    lanes = empty(*stacked.shape[1:])
    entries = np.minimum(np.arange(WIDTH), len(stacked) - 1)
    lanes[...] = np.moveaxis(stacked[entries], 0, -1)
    return lanes


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="ptt.Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = cgutils.create_struct_proxy(array_type)(context, builder, value=array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _widen(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A value as a vector: `Lanes` as they are, and a number in every lane."""
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    vector = _VECTOR(ir.Undefined)
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


def _widen_all(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    pairs = zip(signature.args, values, strict=True)
    return [_widen(context, builder, kind, value) for kind, value in pairs]


# Each intrinsic takes its arguments' types, and returns its signature and what generates its code.
def _load(_: Any, array: Any, at: Any = 0) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=8)

    return _LANES(array, types.int64), generate


def _store(_: Any, array: Any, lanes: Any, at: Any = 0) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vector = _widen(context, builder, lanes, values[1])
        builder.store(vector, _address(context, builder, array, values[0], values[2]), align=8)
        return context.get_dummy_value()

    return types.none(array, lanes, types.int64), generate


def _fill(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _widen(context, builder, number, values[0])

    return _LANES(number), generate


def _multiply_add(_: Any, factor: Any, lanes: Any, addend: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b, c = _widen_all(context, builder, signature, values)
        return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

    return _LANES(factor, lanes, addend), generate


def _binary(name: str, instruction: Any) -> Any:
    def resolve(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return instruction(builder, *_widen_all(context, builder, signature, values))

        return _LANES(left, right), generate

    resolve.__name__ = name
    return intrinsic(resolve)


def shuffle(order: Iterable[int]) -> Any:
    """A function of two `Lanes` that picks these of their 2 × WIDTH floats."""
    places = list(order)
    picks = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), places)
    name = "shuffle_" + "_".join(map(str, places))
    return _binary(name, lambda builder, left, right: builder.shuffle_vector(left, right, picks))


def _define_operator(symbol: Any, instruction: str) -> None:
    apply = _binary(instruction, getattr(ir.IRBuilder, instruction))

    def choose(left: Any, right: Any) -> Any:
        if _LANES not in (left, right):
            return None  # numba goes on to the operator's other meanings
        return lambda left, right: apply(left, right)

    overload(symbol, jit_options={"forceinline": True}, strict=False)(choose)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _one_if_at_least(builder: Any, a: Any, b: Any) -> Any:
    return builder.uitofp(builder.fcmp_ordered(">=", a, b), _VECTOR)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")

load = intrinsic(_load)  # load(array, at=0): WIDTH floats of a flat, contiguous array
store = intrinsic(_store)  # store(array, lanes or float, at=0)
fill = intrinsic(_fill)  # fill(float): that float in every lane
multiply_add = intrinsic(_multiply_add)  # a·b + c, in one instruction where there is one
maximum = _binary("maximum", _larger)
minimum = _binary("minimum", _smaller)
at_least = _binary("at_least", _one_if_at_least)
