"""Arrays as the library's images, and back."""

from __future__ import annotations

import os
import tempfile
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core, _gpu
from ._errors import Error, warn

Array = NDArray[Any]

# In the order of ptxrun_type, which starts at 1.
TYPES = [np.dtype(code) for code in "u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8 ?".split()]


class Wrapped(NamedTuple):
    image: _core.Image
    owner: object  # keeps its memory alive
    library: _gpu.Library | None = None


class Picture(np.ndarray[Any, np.dtype[Any]]):
    """An array that shows as a picture in a notebook."""

    def _repr_png_(self) -> bytes | None:
        is_picture = self.ndim == 2 or (self.ndim == 3 and self.shape[2] <= 4)
        if not is_picture or not self.size or self.dtype not in TYPES:
            return None
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            path = Path(folder, "shown.png")
            write(path, self)
            return path.read_bytes()

    def __array_wrap__(self, array: Array, *_: object, **__: object) -> Any:  # noqa: ANN401
        # A sum is a number, as a plain array's is.
        return array.view(Picture) if array.ndim else array[()]


class _Memory:
    """Keeps an image alive for as long as any array is over it."""

    def __init__(self, image: _core.Image) -> None:
        shape, dtype = shape_and_type(image)
        self.image = image
        self.__array_interface__ = {
            "version": 3,
            "data": (_core.describe(image)[0], False),
            "shape": shape,
            "typestr": dtype.str,
        }


def shape_and_type(image: _core.Image) -> tuple[tuple[int, ...], np.dtype[Any]]:
    _, code, axes, shape, _ = _core.describe(image)
    return shape[:axes], TYPES[code - 1]


def as_array(image: _core.Image) -> Array:
    return np.asarray(_Memory(image)).view(Picture)


def _wrap_host(array: Array) -> Wrapped:
    if array.dtype not in TYPES:
        raise Error(
            f"the array's type '{array.dtype}' is not a plain integer or float of up to 64 bits",
            "convert it first, for example with astype('float32')",
        )
    return Wrapped(_core.wrap_host(array, TYPES.index(array.dtype) + 1), array)


def _wrap_gpu(array: object, library: _gpu.Library) -> Wrapped:
    capsule = library.export(array)
    return Wrapped(_core.wrap_tensor(capsule, library.stream()), capsule, library)


def wrap_input(source: object, name: str = "the image") -> Wrapped:
    """Takes an array, or the path of a file."""
    if isinstance(source, (str, os.PathLike)):
        image = _core.read(os.fsencode(source))
        warn(_core.describe(image)[4])
        return Wrapped(image, None)
    if library := _gpu.library_of(source):
        return _wrap_gpu(source, library)
    array = np.asarray(source)
    if array.dtype == object and not array.ndim:
        raise Error(
            f"{name} is {'None' if source is None else f'a {type(source).__name__}'}",
            "give an array or a file's path; a keyword also takes a number, a list of them or text",
        )
    return _wrap_host(array.astype(array.dtype.newbyteorder("="), copy=False))


def wrap_output(target: object) -> Wrapped:
    if library := _gpu.library_of(target):
        return _wrap_gpu(target, library)
    if not isinstance(target, np.ndarray) or not target.flags.writeable:
        kind = "read-only array" if isinstance(target, np.ndarray) else type(target).__name__
        raise Error(
            f"an output cannot go to this {kind}",
            "give out= a name, a NumPy array that can be written, or an array on the GPU",
        )
    if not target.dtype.isnative:
        raise Error(
            f"an output cannot go to an array of '{target.dtype}', in the other byte order",
            "give out= one in this machine's order",
        )
    return _wrap_host(target)


def wrap_on_host(source: Any) -> Wrapped:  # noqa: ANN401
    if _gpu.library_of(source):
        fetch = getattr(source, "get", None) or getattr(source, "cpu", None)
        source = fetch() if fetch else np.asarray(source)
    return wrap_input(source)


def read(path: str | os.PathLike[str]) -> Array:
    """Reads a PNG, JPEG, TIFF, Netpbm or NPY file."""
    return as_array(wrap_input(os.fspath(path)).image)


def write(path: str | os.PathLike[str], image: object) -> None:
    """Writes an array in the format of the path's ending. In a PNG, floats run from 0 to 1."""
    wrapped = wrap_on_host(image)
    warn(_core.write(wrapped.image, os.fsencode(path)))
