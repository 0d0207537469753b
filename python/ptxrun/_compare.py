"""Comparing two images, as `ptxrun compare` does."""

from __future__ import annotations

import os
from dataclasses import dataclass

from . import _core
from ._errors import Error
from ._images import wrap_on_host


@dataclass(frozen=True, repr=False)
class Comparison:
    """True if the images match. Errors are on the 0..255 scale, and 0 if the sizes differ."""

    match: bool
    different_pixels: int
    max_error: float
    rmse: float
    psnr: float
    summary: str

    def __bool__(self) -> bool:
        return self.match

    def __str__(self) -> str:
        return self.summary.rstrip()

    # This is what pytest shows of a failed assertion.
    def __repr__(self) -> str:
        return f"<{self.summary.splitlines()[0]}>"


def compare(
    a: object,
    b: object,
    *,
    tolerance: float | None = None,
    allow: int | str | None = None,
    min_psnr: float | None = None,
    min_ssim: float | None = None,
    ignore_alpha: bool = False,
    diff: str | os.PathLike[str] | None = None,
) -> Comparison:
    """Compares two arrays or files; exactly, unless an option of the command's loosens that."""
    values = {"tolerance": tolerance, "allow": allow, "min-psnr": min_psnr, "min-ssim": min_ssim}
    words = [f"--{name}={value}" for name, value in values.items() if value is not None]
    if ignore_alpha:
        words.append("--ignore-alpha")
    if diff is not None:
        for source in (a, b):
            if isinstance(source, (str, os.PathLike)) and os.path.realpath(
                source
            ) == os.path.realpath(diff):
                raise Error(
                    f"diff would overwrite {os.fspath(source)}, which is being read",
                    "give the picture a file of its own",
                )
        words.append(f"--diff={os.fspath(diff)}")
    first, second = wrap_on_host(a), wrap_on_host(b)
    return Comparison(*_core.compare(first.image, second.image, tuple(map(os.fsencode, words))))
