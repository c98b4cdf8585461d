"""What DLPack does not say of an array's library: its current stream, and how to make an array.

No library is imported here. If an array of one is given, the caller has imported it.
"""

import sys
from typing import Any

_LIBRARIES: dict[type, str | None] = {}


def _library(kind: type) -> str | None:
    if kind not in _LIBRARIES:
        packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
        known = (name for name in packages if name in ("numpy", "cupy", "torch"))
        _LIBRARIES[kind] = next(known, None)
    return _LIBRARIES[kind]


def export(array: Any, what: str) -> tuple[Any, bool]:
    """The array's DLPack capsule, and whether int32 may stand for its limbs.

    CuPy and PyTorch are not asked to order anything, since the call follows their stream.
    """
    library = _library(type(array))
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"{what} needs an array, not this {type(array).__name__}")
    try:
        if library == "torch":
            # PyTorch can do little with uint32.
            return sys.modules["torch"].utils.dlpack.to_dlpack(array), True
        if library == "cupy":
            return array.__dlpack__(stream=-1), False
        try:
            return array.__dlpack__(max_version=(1, 0)), False
        except TypeError:
            return array.__dlpack__(), False
    except BufferError as error:
        dtype = getattr(array, "dtype", "unknown")
        raise TypeError(f"{what}, of dtype {dtype}, cannot be used: {error}") from None


def current_stream(kind: type, ordinal: int) -> int | None:
    """The stream on which arrays of this kind are now used, if the library is known."""
    library = _library(kind)
    if library == "torch":
        return int(sys.modules["torch"].cuda.current_stream(ordinal).cuda_stream)
    if library == "cupy":
        return int(sys.modules["cupy"].cuda.get_current_stream(ordinal).ptr)
    return None


def stream_handle(stream: Any) -> int:
    """The handle of a stream of CuPy, PyTorch or cuda-python, or the handle itself."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or handle < 0:
        raise TypeError(f"`stream` needs a CUDA stream or its handle, not {stream!r}")
    return handle


def empty(like: Any, shape: list[int], dtype: str) -> Any:
    """A new array of the same library as `like`, and in the same place."""
    library = _library(type(like))
    if library == "torch":
        return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
    if library == "cupy":
        with like.device:
            return sys.modules["cupy"].empty(shape, dtype)
    if library == "numpy":
        return sys.modules["numpy"].empty(shape, dtype)
    raise TypeError(
        f"pass `out`: a new {type(like).__name__} cannot be made for a result"
    )


def on_the_host(array: Any) -> Any:
    """The same values, where NumPy can read them."""
    library = _library(type(array))
    if library == "torch":
        values = array.cpu().numpy()
        return values.view("uint32") if values.dtype == "int32" else values
    return array.get() if library == "cupy" else array
