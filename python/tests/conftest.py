import os
import subprocess
import sys
import textwrap
from pathlib import Path

import carry_chain as cc
import pytest


def has_gpu():
    try:
        return cc.Kernel("a over 1 limb")(a=1, device="cuda") == 1
    except cc.DeviceError:
        return False


@pytest.fixture
def gpu():
    if not has_gpu():
        pytest.skip("needs a GPU")
    return "cuda"


@pytest.fixture(params=["emulator", "gpu"])
def device(request):
    return request.getfixturevalue("gpu") if request.param == "gpu" else "emulator"


def from_the_script(name):
    if name not in os.environ:
        pytest.skip(f"needs {name}, which scripts/test-python sets")
    return Path(os.environ[name])


def run_python(program, **variables):
    """Runs a program in a process of its own, beside these tests, and gives what it printed."""
    done = subprocess.run(
        [sys.executable, "-c", "import carry_chain as cc\n" + textwrap.dedent(program)],
        env=os.environ | variables,
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout + done.stderr


@pytest.fixture
def with_stand_in(tmp_path):
    """As `run_python`, with a driver that has two GPUs and logs its work."""
    for name in ("libcuda.so", "libcuda.so.1"):
        (tmp_path / name).symlink_to(from_the_script("CARRY_CHAIN_STAND_IN"))
    return lambda program: run_python(program, LD_LIBRARY_PATH=str(tmp_path))
