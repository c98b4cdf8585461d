"""Multi-limb integer arithmetic over batches, on NVIDIA GPUs.

    import carry_chain as cc

    cc.powmod([2, 3], 65537, 2**127 - 1)
    cc.Kernel("a * b mod m over 64 limbs")(a=[2, 3], b=[5, 7], m=11)

Nothing touches CUDA until the first call.
"""

from ._errors import DeviceError, EmulatorWarning, RangeError, SpecError
from ._limbs import to_ints, to_limbs
from ._native import Kernel, expand
from ._powmod import powmod

__all__ = [
    "DeviceError",
    "EmulatorWarning",
    "Kernel",
    "RangeError",
    "SpecError",
    "expand",
    "powmod",
    "to_ints",
    "to_limbs",
]
