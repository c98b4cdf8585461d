"""What needs a process of its own: drivers, signals, forks, a cluster, and the manual's programs."""

import re

import pytest
from conftest import from_the_script, run_python


def test_without_a_gpu_it_warns_before_the_emulator():
    program = """
        import warnings
        assert cc.powmod(2, 5, 7) == 4
        warnings.simplefilter("error")
        assert cc.powmod(2, 5, 7, device="emulator") == 4
        try:
            cc.Kernel("a over 1 limb")(a=1)
        except cc.EmulatorWarning:
            print("raised")
    """
    printed = run_python(program, CUDA_VISIBLE_DEVICES="")
    assert "EmulatorWarning: running on the emulator" in printed and "raised" in printed


def test_nothing_touches_cuda_before_a_call(with_stand_in):
    with_stand_in("""
        import pickle, sys
        def has_driver():
            return "stand_in" in open("/proc/self/maps").read()
        kernel = pickle.loads(pickle.dumps(cc.Kernel("a + 1 over 1 limb")))
        assert kernel(a=1, device="emulator") == 2
        assert not has_driver() and "numpy" not in sys.modules
        assert kernel(a=1) == 2 and has_driver()
    """)


def test_all_gpus_share_a_batch(with_stand_in):
    log = with_stand_in("""
        a = list(range(2000))
        assert cc.powmod(a, 3, 1009, device="cuda:all") == [pow(x, 3, 1009) for x in a]
        squares = cc.Kernel("a * a over 1 limb")(a=cc.to_limbs(a, 1), device="cuda:1,0")
        assert cc.to_ints(squares) == [x * x for x in a]
    """)
    assert "of GPU 0" in log and "of GPU 1" in log and "RACE" not in log


def test_arrays_choose_their_gpu_and_are_ordered_with_the_stream(with_stand_in):
    log = with_stand_in("""
        import pytest
        from driver_array import Array, current_context, enter, new_stream
        kernel = cc.Kernel("a * b mod m over 2 limbs")
        other, a, out = (Array(cc.to_limbs([2, 3], 2), ordinal) for ordinal in (0, 1, 1))
        stream = new_stream()
        enter(0)
        context = current_context()
        assert kernel(a=a, b=[5, 6], m=7, out=out, stream=stream) is out
        kernel(a=out, b=a, m=7, out=out, stream=stream, device="cuda:all")
        assert current_context() == context
        assert cc.to_ints(out.get()) == [6, 5]
        with pytest.raises(ValueError, match="`b` is in the memory of .* cuda:0"):
            kernel(a=a, b=other, m=7, out=out)
        with pytest.raises(ValueError, match="`a` is in the memory of .* cuda:1"):
            kernel(a=a, b=a, m=7, out=out, device="cuda:0")
        with pytest.raises(TypeError, match="pass `out`"):
            kernel(a=a, b=a, m=7)
    """)
    assert "of GPU 1" in log and "of GPU 0" not in log and "RACE" not in log


@pytest.mark.parametrize("convert", ["list", "lambda a: cc.to_limbs(a, 8)"])
def test_another_thread_runs_and_ctrl_c_ends_a_long_batch(convert):
    """Left alone it would take minutes. The thread that signals could not run if the GIL were held."""
    program = f"""
        import os, signal, threading
        kernel = cc.Kernel("{{ let mut x = a; for _ in 0..5000 {{ x = x * x + a; }} x }} over 8 limbs")
        kernel(a=[], device="emulator")
        a = ({convert})(range(1_000_000))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            kernel(a=a, device="emulator")
        except KeyboardInterrupt:
            print("interrupted", kernel(a=0, device="emulator"))
    """
    assert "interrupted 0" in run_python(program)


FORK = """
    import functools, multiprocessing
    cube = functools.partial(cc.powmod, e=3, m=1009, device="{}")
    a = list(range(2000))
    cubes = cube(a)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            print(pool.apply(cube, (a,)) == cubes)
        except cc.DeviceError as error:
            print(error)
"""


def test_the_emulator_works_after_a_fork():
    assert "True" in run_python(FORK.format("emulator"))


def test_a_gpu_is_refused_after_a_fork(with_stand_in):
    assert "cannot be used after a fork" in with_stand_in(FORK.format("cuda"))


def test_the_tally_runs_on_a_cluster_that_listens_on_loopback_only(device):
    program = f"""
        import psutil, sys
        sys.path.insert(0, "{from_the_script("CARRY_CHAIN_EXAMPLES")}")
        import paillier_tally
        with paillier_tally.local_cluster() as cluster, cluster.get_client() as client:
            boxes = [[1, 0, 1, 1, 0], [1], [0, 1, 1]]
            assert paillier_tally.tally(client, boxes, 128, "{device}") == 6
            processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
            sockets = [socket for process in processes for socket in process.net_connections()]
            assert {{s.laddr.ip for s in sockets if s.status == "LISTEN"}} == {{"127.0.0.1"}}
    """
    run_python(program)


def programs_of_the_manual():
    manual = from_the_script("CARRY_CHAIN_MANUAL").read_text()
    return re.findall(r"^```python\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)


def test_the_programs_of_the_manual():
    programs = [
        program for program in programs_of_the_manual() if "cupy" not in program
    ]
    assert len(programs) >= 3
    run_python("\n".join(programs))


def test_gpu_programs_of_the_manual(gpu):
    pytest.importorskip("cupy")
    run_python("\n".join(programs_of_the_manual()))
