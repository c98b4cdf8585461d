"""An array in the memory of the stand-in driver, as a library that carry_chain does not know."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p

import numpy

DRIVER = ctypes.CDLL("libcuda.so.1")
NAME = b"dltensor"


class ManagedTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_uint64),
        ("device", c_int * 2),
        ("dimensions", c_int),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", c_void_p),
        ("rest", c_void_p * 4),
    )


def enter(ordinal):
    context = c_void_p()
    assert DRIVER.cuDevicePrimaryCtxRetain(byref(context), ordinal) == 0
    assert DRIVER.cuCtxSetCurrent(context) == 0


def current_context():
    context = c_void_p()
    assert DRIVER.cuCtxGetCurrent(byref(context)) == 0
    return context.value


def new_stream():
    stream = c_void_p()
    assert DRIVER.cuStreamCreate(byref(stream), 1) == 0
    return stream.value


class Array:
    def __init__(self, limbs, ordinal):
        self.ordinal, self.shape = ordinal, (c_int64 * 2)(*limbs.shape)
        self.address, self.size = c_uint64(), c_size_t(limbs.nbytes)
        enter(ordinal)
        assert DRIVER.cuMemAllocAsync(byref(self.address), self.size, None) == 0
        assert (
            DRIVER.cuMemcpyHtoDAsync_v2(self.address, limbs.ctypes, self.size, None)
            == 0
        )
        uint32 = (1, 32, 1, 0)
        shape = ctypes.addressof(self.shape)
        self.tensor = ManagedTensor(self.address.value, (2, ordinal), 2, uint32, shape)

    def __dlpack__(self):
        new = ctypes.pythonapi.PyCapsule_New
        new.restype, new.argtypes = ctypes.py_object, (c_void_p, c_char_p, c_void_p)
        return new(ctypes.addressof(self.tensor), NAME, None)

    def get(self):
        limbs = numpy.empty(tuple(self.shape), "uint32")
        enter(self.ordinal)
        assert (
            DRIVER.cuMemcpyDtoHAsync_v2(limbs.ctypes, self.address, self.size, None)
            == 0
        )
        return limbs
