"""Kernels on NumPy's arrays, and with a GPU on CuPy's and PyTorch's."""

import functools

import carry_chain as cc
import numpy
import pytest

P = 2**127 - 1
MULTIPLY = cc.Kernel("a * b mod m over 4 limbs")
INTS = [3**row % P for row in range(300)]
SQUARES = [x * x % P for x in INTS]


def test_limbs_go_there_and_back():
    limbs = cc.to_limbs([1, 2**32 + 2], 2)
    assert limbs.dtype == numpy.uint32 and limbs.tolist() == [[1, 0], [2, 1]]
    assert cc.to_limbs(-2, 2, signed=True).tolist() == [2**32 - 2, 2**32 - 1]
    assert cc.to_limbs([], 3).shape == (0, 3)
    for ints in (-5, [], [[1, -(2**95)], [2**95 - 1, 0]]):
        assert cc.to_ints(cc.to_limbs(ints, 3, signed=True), signed=True) == ints
    assert cc.to_ints(cc.to_limbs(INTS, 4)[::-2]) == INTS[::-2]
    with pytest.raises(cc.RangeError, match="does not fit in 32 bits in row 1"):
        cc.to_limbs([1, 2**31], 1, signed=True)
    with pytest.raises(ValueError, match="limbs, not 0"):
        cc.to_limbs([1], 0)
    with pytest.raises(TypeError, match="not int64"):
        cc.to_ints(numpy.array([[1]]))


def test_arrays_give_an_array(device):
    x = cc.to_limbs(INTS, 4)
    x.flags.writeable = False
    squares = MULTIPLY(a=x, b=INTS, m=cc.to_limbs(P, 4), device=device)
    assert squares.shape == (300, 4) and squares.dtype == numpy.uint32
    assert cc.to_ints(squares) == SQUARES
    assert MULTIPLY(a=x[:0], b=2, m=P, device=device).shape == (0, 4)


def test_out_may_be_an_operand(device):
    x = cc.to_limbs(INTS, 4)
    assert MULTIPLY(a=x, b=x, m=P, out=x, device=device) is x
    assert cc.to_ints(x) == SQUARES
    with pytest.raises(ValueError, match="`a` overlaps result 0"):
        MULTIPLY(a=x[1:], b=2, m=P, out=x[:-1], device=device)


def test_each_kind_of_column_has_its_shape(device):
    kernel = cc.Kernel(
        "([s[1], s[0] + k], s[0] < k, s[1].count_ones()) over 1 u64 limb, s: [_; 2], k: u32"
    )
    s, k = (
        numpy.array([[[1], [7]], [[5], [2**63]]], "uint64"),
        numpy.array([2, 3], "uint32"),
    )
    flags = numpy.zeros(2, bool)
    pairs, less, ones = kernel(s=s, k=k, out=(None, flags, None), device=device)
    assert pairs.dtype == "uint64" and pairs.tolist() == [[[7], [3]], [[2**63], [8]]]
    assert less is flags and flags.tolist() == [True, False]
    assert ones.dtype == "uint32" and ones.tolist() == [3, 1]
    flat = kernel(s=s.view("uint32").reshape(2, 4), k=2, device=device)[0]
    assert flat.shape == (2, 2, 2) and cc.to_ints(flat) == [[7, 3], [2**63, 7]]


ZEROS = numpy.zeros((6, 4), "uint32")


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        (
            {"a": ZEROS.astype("float32")},
            TypeError,
            "`a` has dtype float32, and needs uint32",
        ),
        ({"a": ZEROS.astype("int32")}, TypeError, "has dtype int32"),
        ({"a": ZEROS.view("uint64")}, TypeError, "has dtype uint64"),
        ({"a": ZEROS.astype(">u4")}, TypeError, "`a`, of dtype >u4"),
        ({"a": ZEROS.astype(object)}, TypeError, "of dtype object"),
        (
            {"a": ZEROS.reshape(8, 3)},
            ValueError,
            r"shape \(8, 3\), and needs \(rows, 4\)",
        ),
        ({"a": ZEROS.ravel()}, ValueError, r"shape \(24,\)"),
        ({"a": ZEROS[::2]}, ValueError, "not contiguous"),
        ({"a": numpy.asfortranarray(ZEROS)}, ValueError, "not contiguous"),
        ({"a": numpy.broadcast_to(ZEROS[0], (6, 4))}, ValueError, "not contiguous"),
        ({"b": [1, 2]}, ValueError, "differ in length"),
        ({"a": ~ZEROS}, cc.RangeError, "`a` is not below the modulus in row 0"),
        ({"out": ZEROS[:3].copy()}, ValueError, "differ in length"),
        ({"out": numpy.broadcast_to(ZEROS, (6, 4))}, ValueError, "read-only"),
        ({"out": (None, None)}, ValueError, "`out` has 2"),
        ({"out": 5}, TypeError, "result 0 needs an array"),
        ({"stream": "first"}, TypeError, "needs a CUDA stream"),
    ],
)
def test_a_wrong_array_names_its_fault(arguments, kind, words):
    with pytest.raises(kind, match=words):
        MULTIPLY(**{"a": ZEROS, "b": 1, "m": P, "device": "emulator"} | arguments)


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture
def torch(gpu):
    return pytest.importorskip("torch")


def test_gpu_cupy_stays_on_the_gpu(cupy):
    x = cupy.asarray(cc.to_limbs(INTS, 4))
    squares = MULTIPLY(a=x, b=cc.to_limbs(INTS, 4), m=P)
    assert isinstance(squares, cupy.ndarray) and cc.to_ints(squares) == SQUARES
    x[200] = 2**32 - 1
    with pytest.raises(cc.RangeError, match="in row 200"):
        MULTIPLY(a=x, b=2, m=P)
    with pytest.raises(ValueError, match="on cuda:0"):
        MULTIPLY(a=x, b=2, m=P, device="emulator")
    with pytest.raises(ValueError, match="not contiguous"):
        MULTIPLY(a=x[::2], b=2, m=P)


@pytest.mark.parametrize("dtype", ["uint32", "int32"])
@pytest.mark.parametrize("place", ["cuda", "cpu"])
def test_gpu_torch_stays_where_it_is(torch, dtype, place):
    x = torch.from_numpy(cc.to_limbs(INTS, 4).view(dtype)).to(place)
    squares = MULTIPLY(a=x[1:], b=x[1:], m=P)
    assert (squares.device, squares.dtype) == (x.device, x.dtype)
    assert cc.to_ints(squares) == SQUARES[1:]


@pytest.mark.parametrize("is_named", [False, True])
def test_gpu_work_follows_the_stream(torch, cupy, is_named):
    """Each stream is kept busy, so a launch that does not wait for the other loses."""
    rows = torch.from_numpy(cc.to_limbs(INTS, 4).view("int32")).cuda()
    x = torch.zeros_like(rows)
    MULTIPLY(a=x, b=x, m=P).clone()
    ours, theirs = cupy.cuda.Stream(non_blocking=True), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(theirs):
        torch.cuda._sleep(100_000_000)
        x.copy_(rows)
        with torch.cuda.stream(torch.cuda.ExternalStream(ours.ptr)):
            torch.cuda._sleep(50_000_000)
        squares = MULTIPLY(
            a=x, b=x, m=P, check=False, stream=ours if is_named else None
        )
        assert not theirs.query(), "the call does not wait"
        assert cc.to_ints(squares.clone()) == SQUARES


def test_gpu_a_call_can_be_captured_in_a_graph(torch):
    x, m = (torch.from_numpy(cc.to_limbs(ints, 4)).cuda() for ints in (INTS, P))
    square = functools.partial(MULTIPLY, a=x, b=x, m=m, out=x, check=False)
    square()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        square()
        with pytest.raises(ValueError, match="put the value on the GPU"):
            square(m=P)
    graph.replay()
    graph.replay()
    assert cc.to_ints(x) == [pow(x, 8, P) for x in INTS]


def test_gpu_cupy_compiles_an_expansion(cupy):
    source = """
        carry_chain!< struct Fp mod ((1 << 127) - 1) over 4 limbs >;
        extern "C" __global__ void square(Fp* x) { x[threadIdx.x] = x[threadIdx.x].square(); }
    """
    x = cupy.asarray(cc.to_limbs(INTS[:32], 4))
    cupy.RawKernel(cc.expand(source), "square")((1,), (32,), (x,))
    assert cc.to_ints(x) == SQUARES[:32]
