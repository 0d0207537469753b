"""What the library has to say, as exceptions and warnings."""

import re
import sys
import warnings

USAGE = 2

# The library's words are the command's, so they name flags.
IN_PYTHON = {
    r"--arg ": "--arg NAME=VALUE is a keyword of the call",
    r"(-o|--output|--print) ": "an output is named with out=",
    r"--device ": "the device is chosen with device=",
    r"--(?!arg |output |print |device )[a-z]": "flags go in options=",
}


def _translate(text: str) -> str:
    hints = [hint for flag, hint in IN_PYTHON.items() if re.search(rf"(?<!\S){flag}", text)]
    return f"  in Python, {'; '.join(hints)}" if hints else ""


class Error(Exception):
    """A failure, in the command's words. `status` is its exit code; `line` is 0 if unknown."""

    __module__ = "ptxrun"

    def __init__(
        self,
        message: str,
        remedy: str = "",
        detail: str = "",
        status: int = USAGE,
        file: str = "",
        line: int = 0,
    ) -> None:
        super().__init__(message, remedy, detail, status, file, line)
        self.message, self.remedy, self.detail = message, remedy, detail
        self.status, self.file, self.line = status, file, line

    def __str__(self) -> str:
        remedy = self.remedy and f"  {self.remedy}"
        parts = (self.message, self.detail, remedy, _translate(self.remedy))
        return "\n".join(part for part in parts if part)


class KernelWarning(UserWarning):
    """What the command would warn of, such as pixels that were left unwritten."""

    __module__ = "ptxrun"


def warn(text: str) -> None:
    """Blames the nearest caller outside the package."""
    if not text:
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text.rstrip("\n"), KernelWarning, stacklevel=level)
