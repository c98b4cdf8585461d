"""Python's `pow` with a modulus, over lists.

A kernel takes only reduced bases, and exponents and moduli that are not negative. Each step here
looks whether the rows are so already, and otherwise makes them so.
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

_MOST_BITS = 8192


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
    return [] if lengths == {0} else _with_any_modulus(a, e, m, device)


def _column(value: Any, name: str) -> Column:
    try:
        if isinstance(value, Iterable) and not isinstance(value, str | bytes):
            return list(map(operator.index, value))
        return operator.index(value)
    except TypeError as error:
        raise TypeError(f"`{name}` needs an int or a list of ints: {error}") from None


def _with_any_modulus(a: Column, e: Column, m: Column, device: str | None) -> Column:
    if min(_values(m)) > 0:
        return _with_any_exponent(a, e, m, device)
    _refuse(_each(operator.not_, m), "m", "the modulus is zero")
    powers = _with_any_exponent(a, e, _each(abs, m), device)
    return _each(operator.mod, powers, m)


def _with_any_exponent(a: Column, e: Column, m: Column, device: str | None) -> Column:
    if max(_values(m)).bit_length() > _MOST_BITS:
        too_wide = _each(lambda modulus: modulus.bit_length() > _MOST_BITS, m)
        _refuse(too_wide, "m", f"the modulus has more than {_MOST_BITS} bits")
    if min(_values(a)) < 0 or not all(_values(_each(operator.lt, a, m))):
        a = _each(operator.mod, a, m)
    limbs = _limbs_for(m)
    if min(_values(e)) < 0:
        inverses = Kernel(f"a.inv() mod m over {limbs} limbs")(a=a, m=m, device=device)
        missing = _each(lambda x, e, m: e < 0 and x == 0 and m > 1, inverses, e, m)
        _refuse(missing, "bases", "the base is not invertible for the modulus")
        a = _each(lambda a, inverse, e: inverse if e < 0 else a, a, inverses, e)
        e = _each(abs, e)
    # Few widths of exponent, so that few kernels are compiled.
    needed = _limbs_for(e)
    width = 1 if needed == 1 else max(needed, limbs)
    power = Kernel(f"a.pow(e) mod m over {limbs} limbs, e: {width}")
    powers: Column = power(a=a, e=e, m=m, device=device)
    return powers


def _limbs_for(column: Column) -> int:
    """Enough limbs for each value: 1, 2, or a multiple of 4."""
    limbs = max(1, -(-max(_values(column)).bit_length() // 32))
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
