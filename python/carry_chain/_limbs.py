"""Between Python's ints and NumPy's arrays of limbs, least significant first."""

from typing import TYPE_CHECKING, Any

from . import _arrays, _native

if TYPE_CHECKING:
    import numpy
    import numpy.typing


def to_limbs(
    ints: Any, limbs: int, *, signed: bool = False
) -> "numpy.typing.NDArray[numpy.uint32]":
    """An array of shape (rows, limbs) for a list of ints, or (limbs,) for one int.

    Nested lists give more axes. With `signed`, the limbs are two's complement.
    """
    import numpy

    values = ints.tolist() if hasattr(ints, "tolist") else ints
    data, lengths = _native.pack(values, limbs, signed)
    return numpy.frombuffer(data, numpy.uint32).reshape(*lengths, limbs)


def to_ints(array: Any, *, signed: bool = False) -> Any:
    """The reverse of `to_limbs`: the last axis holds the limbs. The array may be on a GPU."""
    import numpy

    values = numpy.asarray(_arrays.on_the_host(array))
    if values.dtype not in (numpy.uint32, numpy.uint64):
        raise TypeError(f"limbs have dtype uint32 or uint64, not {values.dtype}")
    if values.ndim == 0:
        raise ValueError("an array of shape () has no axis of limbs")
    *lengths, limbs = values.shape
    words = limbs * values.itemsize // 4
    return _native.unpack(values.tobytes(), lengths, words, signed)
