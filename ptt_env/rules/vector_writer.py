"""The version of `moves._write_nine_cells` that kernels run: seven vector stores in place of 54.

The compiler does not find this by itself. Only the glue imports this module, since it loads numba.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_CELLS = 9
_PLANES = 3  # each cell has this many flags, and then this many odds
_FEATURES = 2 * _PLANES
_WIDTH = 8  # floats in a vector

_INT32 = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), _WIDTH)


def choose(flags: Any, grid: Any, first: Any, observation: Any) -> Any:
    """The function to compile for arguments of these types, or None for the plain loop."""
    if grid.layout != "C" or grid.dtype != types.float64 or observation.layout != "C":
        return None
    return lambda flags, grid, first, observation: _write(flags, grid, first, observation)


@intrinsic  # type: ignore[untyped-decorator]
def _write(_: Any, flags: Any, grid: Any, first: Any, observation: Any) -> Any:
    return types.none(types.int64, grid, types.int64, observation), _generate


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    flags, grid, first, observation = arguments
    _, grid_type, _, observation_type = signature.args

    def row_of_first_cell(array_type: Any, array: Any, columns: int) -> Any:
        data = context.make_array(array_type)(context, builder, array).data
        return builder.gep(data, [builder.mul(first, first.type(columns))])

    odds = row_of_first_cell(grid_type, grid, _PLANES)
    features = row_of_first_cell(observation_type, observation, _FEATURES)

    zeros = _integers([0] * _WIDTH)
    flags = builder.insert_element(zeros, builder.trunc(flags, _INT32), _INT32(0))
    flags = builder.shuffle_vector(flags, flags, zeros)  # now in every lane

    last = _CELLS * _FEATURES - _WIDTH
    for start in [*range(0, last, _WIDTH), last]:  # the last two vectors overlap
        places = [divmod(start + lane, _FEATURES) for lane in range(_WIDTH)]
        bits = [1 << _CELLS * column + cell if column < _PLANES else 0 for cell, column in places]
        is_set = builder.icmp_unsigned("!=", builder.and_(flags, _integers(bits)), zeros)
        vector = builder.select(is_set, _VECTOR([1.0] * _WIDTH), _load_odds(builder, odds, places))
        builder.store(vector, _vector_at(builder, features, start, _VECTOR), align=4)
    return context.get_dummy_value()


def _load_odds(builder: Any, odds: Any, places: list[tuple[int, int]]) -> Any:
    """A vector with the odds that belong at these (cell, column) places, and 0 at the flags'."""
    sources = {
        lane: _PLANES * cell + column - _PLANES
        for lane, (cell, column) in enumerate(places)
        if column >= _PLANES
    }
    count = 4 if len(sources) <= 4 else 8
    start = min(*sources.values(), _CELLS * _PLANES - count)  # never read past the ninth cell
    address = _vector_at(builder, odds, start, ir.VectorType(ir.DoubleType(), count))
    singles = builder.fptrunc(builder.load(address, align=8), ir.VectorType(ir.FloatType(), count))

    zeros = singles.type(None)  # a shuffle numbers its lanes from `count` on
    order = [sources[lane] - start if lane in sources else count for lane in range(_WIDTH)]
    return builder.shuffle_vector(singles, zeros, _integers(order))


def _vector_at(builder: Any, pointer: Any, offset: int, vector_type: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [_INT32(offset)]), vector_type.as_pointer())


def _integers(values: list[int]) -> Any:
    return ir.Constant(ir.VectorType(_INT32, len(values)), values)
