"""Loading kernels, and every call but one that is enqueued at once (core/pipeline.c)."""

from __future__ import annotations

import functools
import numbers
import os
import shlex
import sys
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from typing import Any

import numpy as np

from . import _core, _gpu
from ._errors import Error, warn
from ._images import Wrapped, as_array, shape_and_type, wrap_input, wrap_output

GRACE_SECONDS = 0.5  # for a run to end by itself after Ctrl-C
MOST_SHAPES = 64


@functools.cache
def _device(name: str | None, _default: str | None, _process: int) -> tuple[_core.Device, str]:
    return _core.open_device(name)


def _spell(value: object) -> str | None:
    """As --arg would take it; None for an array."""
    if isinstance(value, (np.generic, np.ndarray)) and value.ndim == 0:
        value = value.item()
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, (list, tuple)):
        parts = [_spell(item) for item in value]
        return None if None in parts else ",".join(map(str, parts))
    return None


class _Call:
    """A call's bindings, with all that keeps their memory alive."""

    def __init__(self, images: Sequence[object], arguments: Mapping[str, object]) -> None:
        self.wrapped: list[Wrapped] = []
        self.arguments: _core.Bindings = tuple(
            (None, None, self.keep(wrap_input(image))) for image in images
        )
        for name, value in arguments.items():
            text = _spell(value)
            image = self.keep(wrap_input(value, f"'{name}'")) if text is None else None
            self.arguments += ((name, text, image),)

    def keep(self, wrapped: Wrapped) -> _core.Image:
        self.wrapped.append(wrapped)
        return wrapped.image

    def outputs(self, targets: Sequence[tuple[str | None, object]]) -> _core.Bindings:
        return tuple(
            (name, None, None if array is None else self.keep(wrap_output(array)))
            for name, array in targets
        )

    def key(self) -> tuple[object, ...]:
        return tuple(
            (name, text, None if image is None else shape_and_type(image))
            for name, text, image in self.arguments
        )


def _targets(out: object) -> list[tuple[str | None, object]]:
    if isinstance(out, Mapping):
        return list(out.items())
    items = out if isinstance(out, (list, tuple)) else [out]
    return [(item, None) if isinstance(item, str) else (None, item) for item in items]


class Kernel(_core.Pipeline):
    """A compiled kernel, to be called as `kernel(*images, out=None, **arguments)`.

    `source` is FILE[:NAME] or a built-in's name, and `options` are those of `ptxrun run`.
    Each keyword of a call is an --arg. `out` is an array to fill, or an output's name; a tuple of
    those, which gives a tuple; or a dict from names to arrays or None, which gives a dict.
    """

    def __init__(
        self,
        source: str | os.PathLike[str],
        options: str | Sequence[str] = (),
        *,
        device: str | None = None,
    ) -> None:
        handle, name = _device(device, os.environ.get("PTXRUN_DEVICE"), os.getpid())
        words = shlex.split(options) if isinstance(options, str) else options
        self.device = "cpu" if "--check" in words else name
        self._shapes: dict[object, list[tuple[tuple[int, ...], np.dtype[Any]]]] = {}
        warn(self._load(handle, os.fsencode(source), tuple(map(os.fsencode, words))))

    def explain(self, /, *images: object, **arguments: object) -> str:
        """The plan for such a call, as --explain prints it. Nothing is launched."""
        return self._plan(_Call(images, arguments), ())[1]

    def _plan(self, call: _Call, outputs: _core.Bindings) -> tuple[list[_core.Image], str]:
        made, _, explanation = self._perform(False, call.arguments, outputs)
        if isinstance(made, Error):
            raise made
        return made, explanation

    def _allocate(
        self, call: _Call, targets: list[tuple[str | None, object]]
    ) -> list[tuple[str | None, object]]:
        """The results of arrays on a GPU are arrays of the same library."""
        empty = next((w.library.empty for w in call.wrapped if w.library), None)
        if not empty or all(array is not None for _, array in targets):
            return targets
        unmade = tuple((name, None, None) for name, _ in targets)
        key = (call.key(), unmade)
        shapes = self._shapes.get(key)
        if shapes is None:
            if len(self._shapes) >= MOST_SHAPES:
                self._shapes.clear()
            shapes = self._shapes[key] = list(map(shape_and_type, self._plan(call, unmade)[0]))
        return [
            (name, empty(shape, dtype.name) if array is None else array)
            for (name, array), (shape, dtype) in zip(targets, shapes, strict=True)
        ]

    def _wait_for(
        self, call: _Call, outputs: _core.Bindings
    ) -> tuple[list[_core.Image] | Error, str, str]:
        """Only the main thread gets Ctrl-C, and only in Python, so it has another do the work."""
        # In another thread, that handle would be another stream.
        is_bound = any(
            w.library.stream() == _gpu.PER_THREAD_STREAM for w in call.wrapped if w.library
        )
        if is_bound or threading.current_thread() is not threading.main_thread():
            return self._perform(True, call.arguments, outputs)
        outcome: Future[tuple[list[_core.Image] | Error, str, str]] = Future()

        def work() -> None:
            try:
                outcome.set_result(self._perform(True, call.arguments, outputs))
            except BaseException as problem:
                outcome.set_exception(problem)

        worker = threading.Thread(target=work, name="ptxrun", daemon=True)
        try:
            worker.start()
            # The signal may be delivered to another thread, and then wakes nothing.
            while not wait([outcome], 0.1).done:
                continue
        except BaseException:
            self._interrupt()
            wait([outcome], GRACE_SECONDS)
            raise
        worker.join()
        return outcome.result()

    def _run(self, call: _Call, outputs: _core.Bindings) -> list[_core.Image]:
        made, warnings, printed = self._wait_for(call, outputs)
        if printed:
            sys.stdout.write(printed)
        if isinstance(made, Error):
            raise made
        warn(warnings)
        return made

    def _call(self, /, *images: object, out: object = None, **arguments: object) -> object:
        call = _Call(images, arguments)
        targets = self._allocate(call, _targets(out))
        outputs = call.outputs(targets)
        libraries = {wrapped.library for wrapped in call.wrapped}
        library = libraries.pop() if len(libraries) == 1 else None
        is_known = library is not None and library is not _gpu.OTHER
        if library and is_known:
            self._expect_library(library.type, library.export, library.stream)
        results = [array for _, array in targets]
        if not (is_known and self._enqueue(call.arguments, outputs)):
            made = self._run(call, outputs)
            results = [
                as_array(image) if array is None else array
                for array, image in zip(results, made, strict=True)
            ]
        if isinstance(out, Mapping):
            return dict(zip(out, results, strict=True))
        return tuple(results) if isinstance(out, (list, tuple)) else results[0]


def run(
    source: str | os.PathLike[str],
    /,
    *images: object,
    out: object = None,
    options: str | Sequence[str] = (),
    device: str | None = None,
    **arguments: object,
) -> Any:  # noqa: ANN401
    """Loads a kernel and calls it once; see Kernel."""
    return Kernel(source, options, device=device)(*images, out=out, **arguments)
