"""The libraries whose arrays on a GPU are used in place, on the library's own current stream."""

from __future__ import annotations

import functools
import operator
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

# DLPack's numbers.
CUDA_DEVICES = (2, 13)
LEGACY_STREAM, PER_THREAD_STREAM, NO_WAITING = 1, 2, -1


class Library(NamedTuple):
    type: type
    export: Callable[[Any], object]  # gives a DLPack capsule
    stream: Callable[[], int]
    empty: Callable[[tuple[int, ...], str], Any] | None


@functools.cache
def _cupy(gpu: int) -> Library:
    cupy = sys.modules["cupy"]
    current = cupy.cuda.get_current_stream

    def empty(shape: tuple[int, ...], dtype: str) -> object:
        with cupy.cuda.Device(gpu):
            return cupy.empty(shape, dtype)

    export = operator.methodcaller("__dlpack__", stream=NO_WAITING)
    return Library(cupy.ndarray, export, lambda: current(gpu).ptr, empty)


@functools.cache
def _torch(gpu: int) -> Library:
    torch = sys.modules["torch"]
    # The public call makes an object, which takes longer than a launch.
    raw = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    return Library(
        torch.Tensor,
        torch.utils.dlpack.to_dlpack,
        functools.partial(raw or (lambda gpu: torch.cuda.current_stream(gpu).cuda_stream), gpu),
        lambda shape, dtype: torch.empty(shape, dtype=getattr(torch, dtype), device=f"cuda:{gpu}"),
    )


# Any other is asked to have its work done before the default stream's, and that is waited for.
OTHER = Library(
    object, operator.methodcaller("__dlpack__", stream=LEGACY_STREAM), lambda: LEGACY_STREAM, None
)


def library_of(array: object) -> Library | None:
    """None unless the array is on a GPU."""
    where = getattr(array, "__dlpack_device__", None)
    kind, gpu = where() if where else (0, 0)
    if kind not in CUDA_DEVICES:
        return None
    if isinstance(array, getattr(sys.modules.get("cupy"), "ndarray", ())):
        return _cupy(gpu)
    if isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ())):
        return _torch(gpu)
    return OTHER
