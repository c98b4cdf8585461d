from collections.abc import Callable
from typing import Any, final

__all__ = ["Kernel", "expand", "pack", "unpack"]

@final
class Kernel:
    def __new__(cls, spec: str) -> Kernel: ...
    @property
    def spec(self) -> str: ...
    @property
    def operands(self) -> tuple[str, ...]: ...
    def __call__(
        self,
        named: dict[str, Any] | None = None,
        /,
        *,
        out: Any = None,
        stream: Any = None,
        check: bool = True,
        device: str | None = None,
        groups: int | None = None,
        **operands: Any,
    ) -> Any: ...
    def __reduce__(self) -> tuple[Callable[[str], Kernel], tuple[str]]: ...

def expand(source: str, path: str = "source") -> str: ...
def pack(ints: Any, limbs: int, signed: bool) -> tuple[bytearray, list[int]]: ...
def unpack(data: bytes, lengths: list[int], limbs: int, signed: bool) -> Any: ...
