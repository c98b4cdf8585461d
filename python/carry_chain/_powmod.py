"""Python's `pow` with a modulus, over lists.

A kernel takes only reduced bases, and exponents and moduli that are not negative. Most rows are so,
and a pass over a long list is slow beside a GPU. So rows are looked at only if the kernel refuses one.
"""

import operator
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any, SupportsIndex, overload

from ._errors import RangeError
from ._native import Kernel

# One value for all rows, or a value for each.
Column = int | list[int]
Many = Iterable[SupportsIndex]

_MOST_MODULUS_BITS = 8192
_MOST_EXPONENT_BITS = 32768


@overload
def powmod(bases: int, e: int, m: int, *, device: str | None = None) -> int: ...
@overload
def powmod(
    bases: Many, e: Many | int, m: Many | int, *, device: str | None = None
) -> list[int]: ...
@overload
def powmod(
    bases: int, e: Many, m: Many | int, *, device: str | None = None
) -> list[int]: ...
@overload
def powmod(bases: int, e: int, m: Many, *, device: str | None = None) -> list[int]: ...
def powmod(bases: Any, e: Any, m: Any, *, device: str | None = None) -> Any:
    """`pow(base, e, m)` for each row. An int is the same in all rows; only ints give an int.

    The first call for each size of modulus compiles a kernel. A modulus may have 8192 bits.
    """
    a, e, m = _column(bases, "bases"), _column(e, "e"), _column(m, "m")
    lengths = {len(column) for column in (a, e, m) if isinstance(column, list)}
    if len(lengths) > 1:
        raise ValueError(f"the lists differ in length: {sorted(lengths)}")
    if lengths == {0}:
        return []
    try:
        return _power(a, e, m, device)
    except (RangeError, TypeError):
        pass
    a, e, m = _ints(a, "bases"), _ints(e, "e"), _ints(m, "m")
    _refuse(_each(operator.not_, m), "m", "the modulus is zero")
    positive = _each(abs, m)
    a = _each(operator.mod, a, positive)
    if min(_values(e)) < 0:
        a = _inverted_where_negative(a, e, positive, device)
    return _each(operator.mod, _power(a, _each(abs, e), positive, device), m)


def _column(value: Any, name: str) -> Column:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return value if isinstance(value, list) else list(value)
    return _ints(value, name)


def _ints(column: Any, name: str) -> Column:
    try:
        return _each(operator.index, column)
    except TypeError as error:
        raise TypeError(f"`{name}` needs an int or a list of ints: {error}") from None


def _power(a: Column, e: Column, m: Column, device: str | None) -> Column:
    limbs = _limbs_for(m, "m", _MOST_MODULUS_BITS)
    needed = _limbs_for(e, "e", _MOST_EXPONENT_BITS)
    # Few widths of exponent, so that few kernels are compiled.
    width = 1 if needed == 1 else max(needed, limbs)
    power = Kernel(f"a.pow(e) mod m over {limbs} limbs, e: {width}")
    powers: Column = power(a=a, e=e, m=m, device=device)
    return powers


def _inverted_where_negative(
    a: Column, e: Column, m: Column, device: str | None
) -> Column:
    limbs = _limbs_for(m, "m", _MOST_MODULUS_BITS)
    inverses = Kernel(f"a.inv() mod m over {limbs} limbs")(a=a, m=m, device=device)
    missing = _each(lambda x, e, m: e < 0 and x == 0 and m > 1, inverses, e, m)
    _refuse(missing, "bases", "the base is not invertible for the modulus")
    return _each(lambda a, inverse, e: inverse if e < 0 else a, a, inverses, e)


def _limbs_for(column: Column, name: str, most_bits: int) -> int:
    """Enough limbs for each value that is not negative: 1, 2, or a multiple of 4."""
    bits = operator.index(max(_values(column))).bit_length()
    if bits > most_bits:
        too_wide = _each(lambda x: operator.index(x).bit_length() > most_bits, column)
        _refuse(too_wide, name, f"`{name}` has more than {most_bits} bits")
    limbs = max(1, -(-bits // 32))
    return limbs if limbs <= 2 else -(-limbs // 4) * 4


def _values(column: Column) -> list[int]:
    return column if isinstance(column, list) else [column]


def _each(function: Callable[..., int], *columns: Column) -> Column:
    """`function` of each row, which is one value if no column is a list."""
    if not any(isinstance(column, list) for column in columns):
        return function(*columns)
    rows = (
        column if isinstance(column, list) else repeat(column) for column in columns
    )
    return list(map(function, *rows))


def _refuse(is_bad: Column, operand: str, fault: str) -> None:
    for row, flag in enumerate(_values(is_bad)):
        if flag:
            raise RangeError(f"{fault} in row {row}", operand, row)
