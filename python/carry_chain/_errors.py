"""The package's exceptions. Each pickles, so it can come back from a worker."""

from collections.abc import Sequence


class SpecError(ValueError):
    """A spec does not compile. The message draws the fault on the spec.

    `faults` has the words of each, with where it starts and ends in the spec's text.
    """

    __module__ = "carry_chain"

    def __init__(self, message: str, faults: Sequence[tuple[str, int, int]] = ()):
        super().__init__(message)
        self.faults = list(faults)


class RangeError(ValueError):
    """A value does not suit its `operand`. `row` is the first such, counted from 0."""

    __module__ = "carry_chain"

    def __init__(self, message: str, operand: str = "", row: int = 0):
        super().__init__(message)
        self.operand = operand
        self.row = row


class DeviceError(RuntimeError):
    """There is no such GPU, or the driver or a kernel failed."""

    __module__ = "carry_chain"


class EmulatorWarning(RuntimeWarning):
    """There is no GPU, so a call that named no device runs on the emulator."""

    __module__ = "carry_chain"
