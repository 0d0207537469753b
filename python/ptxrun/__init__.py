"""Runs CUDA kernels on arrays, on a GPU or on the CPU, with the engine of the ptxrun command.

out = ptxrun.run("blur.cu", image, sigma=2)
assert ptxrun.compare(out, golden, tolerance=1).match
"""

from . import _core
from ._compare import Comparison, compare
from ._errors import Error, KernelWarning
from ._images import read, write
from ._kernel import Kernel, run

__all__ = ["Comparison", "Error", "Kernel", "KernelWarning", "compare", "read", "run", "write"]
__version__ = _core.version
