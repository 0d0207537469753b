"""As much of CuPy as the package and its tests use, over whatever PTXRUN_DRIVER names."""

import contextlib
import ctypes as c
import os
from types import SimpleNamespace

import numpy as np

driver = c.CDLL(os.environ["PTXRUN_DRIVER"])
context = c.c_void_p()
assert not driver.cuInit(0) and not driver.cuDevicePrimaryCtxRetain(c.byref(context), 0)
assert not driver.cuCtxSetCurrent(context)
new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
    ("PyCapsule_New", c.pythonapi)
)
NAME = b"dltensor"


class Tensor(c.Structure):
    _fields_ = [
        ("data", c.c_uint64),
        ("where", c.c_int32 * 2),
        ("axes", c.c_int32),
        ("type", c.c_uint8 * 4),
        ("shape", c.c_void_p),
        ("strides", c.c_void_p),
        ("offset", c.c_uint64),
    ]


class ndarray:
    """`view` is a view of `base`, a host array that mirrors the memory at `address`."""

    def __init__(self, base: np.ndarray, view: np.ndarray, address: c.c_uint64) -> None:
        self.base, self.view, self.address = base, view, address
        self.sides = np.array([view.shape, np.array(view.strides) // view.itemsize], np.int64)
        self.tensor = Tensor(
            address.value + view.ctypes.data - base.ctypes.data,
            (2, 0),
            view.ndim,
            ("iuf".index(view.dtype.kind), 8 * view.itemsize, 1, 0),
            self.sides[0].ctypes.data,
            self.sides[1].ctypes.data,
        )

    def __getitem__(self, index: object) -> "ndarray":
        return ndarray(self.base, self.view[index], self.address)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, 0

    def __dlpack__(self, *, stream: int) -> object:
        return new_capsule(c.addressof(self.tensor), NAME, None)

    def get(self) -> np.ndarray:
        host = c.c_void_p(self.base.ctypes.data)
        assert not driver.cuMemcpyDtoH_v2(host, self.address, c.c_size_t(self.base.nbytes))
        return self.view.copy()


def asarray(array: np.ndarray) -> ndarray:
    base, address, size = np.array(array, order="C"), c.c_uint64(), c.c_size_t(array.nbytes)
    assert not driver.cuMemAlloc_v2(c.byref(address), size)
    assert not driver.cuMemcpyHtoD_v2(address, c.c_void_p(base.ctypes.data), size)
    return ndarray(base, base, address)


def empty(shape: tuple[int, ...], dtype: str) -> ndarray:
    return asarray(np.full(shape, 77, dtype))


cuda = SimpleNamespace(
    get_current_stream=lambda gpu: SimpleNamespace(ptr=0), Device=contextlib.nullcontext
)
