"""Measures what Python adds to a kernel. Needs a GPU, CuPy and PyTorch: `python3 speed.py`

Lists are compared with NumPy's arrays, which take the path of `kernel!` on vectors with no conversion.
"""

import functools
import random
import statistics
import time
from collections.abc import Callable
from typing import Any

import carry_chain as cc
import cupy
import torch

BITS, ROWS = 2048, 1 << 17


def median_seconds(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(1 + runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def powers() -> None:
    def numbers(top: int) -> list[int]:
        return [random.getrandbits(BITS - 1) | top | 1 for _ in range(ROWS)]

    a, e, m = numbers(0), numbers(0), numbers(1 << BITS - 1)
    limbs = BITS // 32
    kernel = cc.Kernel(f"a.pow(e) mod m over {limbs} limbs, e: {limbs}")
    cases: dict[str, list[Any]] = {
        "a modulus and an exponent for each row": [a, e, m],
        "one modulus and one exponent": [a, e[0], m[0]],
    }
    for name, columns in cases.items():
        arrays = [c if isinstance(c, int) else cc.to_limbs(c, limbs) for c in columns]
        on_lists: Callable[[], Any] = functools.partial(cc.powmod, *columns)
        on_arrays = functools.partial(kernel, dict(zip("aem", arrays)))
        if on_lists()[:1] != [pow(a[0], e[0], m[0])]:
            raise SystemExit("the GPU disagrees with Python")
        lists, whole = median_seconds(on_lists, 3), median_seconds(on_arrays, 3)
        print(
            f"{BITS}-bit powmod, {name}: {ROWS / lists:,.0f} rows/s from lists, "
            f"{ROWS / whole:,.0f} from arrays, ratio {whole / lists:.2f}"
        )


def small_calls() -> None:
    m = 2**255 - 19
    kernel = cc.Kernel("a * b mod m over 8 limbs")
    rows = cc.to_limbs([random.randrange(m) for _ in range(256)], 8)
    libraries = {"CuPy": cupy.asarray(rows), "PyTorch": torch.from_numpy(rows).cuda()}
    for name, x in libraries.items():
        call = functools.partial(kernel, a=x, b=x, m=m)
        calls = {
            "default": call,
            "out=": functools.partial(call, out=call()),
            "out=, check=False": functools.partial(call, out=call(), check=False),
        }
        for options, work in calls.items():
            microseconds = 1e6 * median_seconds(work, 1000)
            print(f"256 rows of {name}, {options}: {microseconds:.1f} us")


if __name__ == "__main__":
    small_calls()
    powers()
