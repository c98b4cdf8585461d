"""Kernels on ints and lists, against Python's own integers."""

import pickle
import random

import carry_chain as cc
import numpy
import pytest

P = 2**127 - 1


def awkward(rng, limbs):
    choices = (0, 1, 2**32 - 1, rng.getrandbits(32))
    return sum(rng.choice(choices) << 32 * limb for limb in range(limbs))


def test_an_int_is_shared_and_lists_give_a_list(device):
    rng = random.Random(1)
    a, b = ([awkward(rng, 4) % P for _ in range(100)] for _ in range(2))
    kernel = cc.Kernel("a * b mod m over 4 limbs")
    assert kernel(a=a, b=tuple(b), m=P, device=device) == [
        x * y % P for x, y in zip(a, b)
    ]
    assert kernel(a=range(3), b=numpy.uint8(5), m=7, device=device) == [0, 5, 3]
    assert kernel(a=3, b=5, m=7, device=device) == 1
    assert kernel(a=[], b=5, m=7, device=device) == []


def test_several_results_are_a_tuple(device):
    kernel = cc.Kernel("a - b - c over 2 limbs, c: bool, carry_out")
    differences, borrows = kernel(a=[5, 3], b=3, c=[False, True], device=device)
    assert differences == [2, 2**64 - 1]
    assert borrows[0] is False and borrows[1] is True


def test_signed_numbers_arrays_and_extensions(device):
    swap = cc.Kernel("[s[1], -s[0]] over 2 limbs, signed, s: [_; 2]")
    assert swap(s=[[1, -(2**63)], [-3, 4]], device=device) == [[-(2**63), -1], [4, 3]]
    assert swap(s=[1, 2], device=device) == [2, -1]
    gaussian = cc.Kernel("a * b mod 103 over 1 limb, adjoin i.pow(2) = -1")
    assert gaussian(a=[[1, 2], [0, 1]], b=[0, 1], device=device) == [[101, 1], [102, 0]]


def test_a_long_list_keeps_its_order_and_its_row_numbers(device):
    kernel = cc.Kernel("a + a mod m over 256 limbs")
    m = 2**8191 + 1
    a = list(range(20_000))
    assert kernel(a=a, m=m, device=device) == [2 * x for x in a]
    a[19_999], a[18_500] = -1, m
    with pytest.raises(
        cc.RangeError, match="not below the modulus in row 18500"
    ) as raised:
        kernel(a=a, m=m, device=device)
    assert (raised.value.operand, raised.value.row) == ("a", 18_500)


@pytest.mark.parametrize(
    ("operands", "kind", "words"),
    [
        ({"a": [1, -1]}, cc.RangeError, "`a` is negative in row 1"),
        ({"a": [1, 2**64]}, cc.RangeError, "`a` does not fit in 64 bits in row 1"),
        ({"m": [7, 0]}, cc.RangeError, "is zero in row 1"),
        ({"a": [1, 2.0]}, TypeError, "`a` needs an int in row 1, not this float"),
        ({"a": "12"}, TypeError, "not this str"),
        ({"a": b"12"}, TypeError, "not this bytes"),
        ({"a": [[1], [2]]}, TypeError, "not this list"),
        ({"s": [[1, 2], [3]]}, ValueError, "needs a list of 2 in row 1, not of 1"),
        ({"s": 1}, TypeError, "needs a list of 2"),
        ({"m": [7, 7, 7]}, ValueError, "`a` has 2 rows, and operand `m` has 3"),
        (
            {"b": 1},
            TypeError,
            "`b` is not an operand of this kernel, which has: a, s, m",
        ),
        ({"device": "tpu"}, ValueError, "`tpu` is not a device"),
        ({"device": "cuda:4096"}, cc.DeviceError, "."),
    ],
)
def test_a_mistake_names_its_cause(operands, kind, words):
    kernel = cc.Kernel("a * s[0] + s[1] mod m over 2 limbs, s: [_; 2]")
    with pytest.raises(kind, match=words):
        kernel(**{"a": [1, 2], "s": [3, 4], "m": 7, "device": "emulator"} | operands)


def test_operands_go_by_name():
    kernel = cc.Kernel("out - check over 1 limb")
    assert kernel.operands == ("out", "check")
    assert kernel({"out": [5], "check": 3}, device="emulator") == [2]
    with pytest.raises(TypeError, match="`check` has no value"):
        kernel({"out": 1}, device="emulator")
    with pytest.raises(TypeError, match="by its name"):
        kernel([1, 2])
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError, match="nested"):
        kernel({"out": endless, "check": 1}, device="emulator")


def test_checks_can_be_skipped():
    kernel = cc.Kernel("a + a mod 97 over 1 limb")
    assert kernel(a=[50, 97], check=False, device="emulator")[0] == 3


def test_a_spec_error_draws_its_caret():
    text = "// é\na - over 2 limbs"
    with pytest.raises(cc.SpecError, match=r"\^") as raised:
        cc.Kernel(text)
    [(message, start, end)] = raised.value.faults
    assert message in str(raised.value)
    assert text[start:end] in ("-", "over")


def test_kernels_and_errors_pickle():
    kernel = pickle.loads(pickle.dumps(cc.Kernel("a+1 over 1 limb")))
    assert repr(kernel) == "Kernel('a + 1 over 1 limb')"
    assert kernel(a=[1], device="emulator") == [2]
    error = pickle.loads(pickle.dumps(cc.RangeError("too large", "a", 3)))
    assert (str(error), error.operand, error.row) == ("too large", "a", 3)


def test_cuda_source_is_expanded():
    expanded = cc.expand("carry_chain!< struct U64 over 2 limbs >;")
    assert "asm" in expanded and "carry_chain!<" not in expanded
    with pytest.raises(cc.SpecError, match="k.cu:1"):
        cc.expand("carry_chain!< d = a - over 2 limbs >;", "k.cu")


def test_powmod_is_pow(device):
    rng = random.Random(2)

    def number(limbs):
        return awkward(rng, limbs) * rng.choice((1, 1, -1))

    rows = []
    while len(rows) < 200:
        row = (number(5), number(rng.choice((1, 3))), number(rng.choice((1, 4))))
        try:
            rows.append((*row, pow(*row)))
        except ValueError:
            continue
    a, e, m, powers = zip(*rows)
    assert cc.powmod(a, e, m, device=device) == list(powers)
    assert cc.powmod(a, 65537, P, device=device) == [pow(x, 65537, P) for x in a]
    assert cc.powmod(3, 200, 1000, device=device) == pow(3, 200, 1000)
    assert cc.powmod(0, [0, 1, -1], 1, device=device) == [0, 0, 0]
    assert cc.powmod(2, 2**32767 + 5, 1009, device=device) == pow(2, 2**32767 + 5, 1009)
    assert cc.powmod([], 2, 3, device=device) == []


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        (([1, 2], 3, [5, 0]), cc.RangeError, "modulus is zero in row 1"),
        (([3, 2], -1, 4), cc.RangeError, "not invertible for the modulus in row 1"),
        ((1, 1, [5, 2**8192]), cc.RangeError, "more than 8192 bits in row 1"),
        ((1, 2**32768, 5), cc.RangeError, "`e` has more than 32768 bits"),
        (([1, 2], [[3], [4]], 5), TypeError, "`e` needs an int"),
        (([1, 2], [3], 5), ValueError, "differ in length"),
        (([1.5], 3, 5), TypeError, "`bases` needs an int"),
    ],
)
def test_powmod_refuses_what_pow_does(arguments, kind, words):
    with pytest.raises(kind, match=words):
        cc.powmod(*arguments, device="emulator")


def test_work_across_rows(device):
    a, k = [5, 6, 7], [2, 0, 2]
    dot = cc.Kernel("sum(a * b) mod m over 4 limbs")
    assert dot(a=a, b=[P - 1, 1, 2], m=P, device=device) == 15
    assert dot(a=[], b=[], m=P, device=device) == 0
    assert cc.Kernel("running_sum(a) over 1 limb")(a=a, device=device) == [5, 11, 18]

    tally = cc.Kernel("sum(a) over 2 limbs, by k")
    assert tally(a=a, k=k, groups=3, device=device) == [6, 0, 12]
    found = tally(a=cc.to_limbs(a, 2), k=k, groups=4, device=device)
    assert cc.to_ints(found) == [6, 0, 12, 0]
    with pytest.raises(ValueError, match="needs a count of groups"):
        tally(a=a, k=k, device=device)
    with pytest.raises(cc.RangeError, match="count of groups in row 0"):
        tally(a=a, k=k, groups=2, device=device)

    look_up = cc.Kernel("t[i] over 2 limbs, t: [_], i: u32")
    assert look_up(t=a, i=[2, 0], device=device) == [7, 5]
    assert cc.to_ints(look_up(t=cc.to_limbs(a, 2), i=[1], device=device)) == [6]
    with pytest.raises(cc.RangeError, match="outside the table `t` in row 1"):
        look_up(t=a, i=[2, 3], device=device)
