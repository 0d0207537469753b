"""Times a prepared kernel's calls from Python, beside CuPy's RawKernel on the same source.

Usage: calls.py [BUILD_FOLDER], after `make python`. It needs a GPU and CuPy, and times PyTorch's
tensors too if that is there. The exit code is 1 if a result is wrong or a target is missed.
"""

import importlib.util
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

SOURCE = """
extern "C" __global__ void brighten(const uchar4 *in, uchar4 *out, int width, int height,
                                    float gain) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    uchar4 p = in[y * width + x];
    out[y * width + x] = make_uchar4(p.x * gain, p.y * gain, p.z * gain, p.w);
}
"""
ROUNDS = 9
MOST_PER_CALL = 1.5


def medians(
    calls: dict[str, Callable[[], object]], count: int, settle: Callable[[], None]
) -> dict[str, float]:
    """Seconds a call, until the GPU is done. They take turns, and the first round is dropped."""
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS + 1):
        for name, call in calls.items():
            settle()
            start = time.perf_counter()
            for _ in range(count):
                call()
            settle()
            samples[name].append((time.perf_counter() - start) / count)
    return {name: statistics.median(times[1:]) for name, times in samples.items()}


def show(title: str, times: dict[str, float]) -> float:
    """Gives the second's time over the first's."""
    first, second, *_ = times.values()
    print(title)
    for name, seconds in times.items():
        print(f"  {name:42} {seconds * 1e6:10.2f} us {seconds / first:7.2f}x")
    return second / first


def measure(source: Path) -> bool:
    import cupy
    import numpy as np
    import ptxrun

    raw = cupy.RawKernel(SOURCE, "brighten")
    kernel = ptxrun.Kernel(source, "--block 32,8", device="gpu")
    settle = cupy.cuda.Device().synchronize
    large = np.random.default_rng(1).integers(0, 256, (2160, 3840, 4), np.uint8)
    wanted = large >> np.array([1, 1, 1, 0], np.uint8)

    # So small that the call is the whole cost. CuPy's arguments are made beforehand.
    small = cupy.asarray(large[:64, :64].copy())
    out = cupy.empty_like(small)
    arguments = (small, out, np.int32(64), np.int32(64), np.float32(0.5))
    calls: dict[str, Callable[[], object]] = {
        "CuPy's RawKernel": lambda: raw((2, 8), (32, 8), arguments),
        "ptxrun, with out=": lambda: kernel(small, gain=0.5, out=out),
    }
    each = ptxrun.Kernel(source, "--block 32,8", device="gpu")
    calls["ptxrun, making its result"] = lambda: each(small, gain=0.5)
    if importlib.util.find_spec("torch"):
        import torch

        tensor = torch.as_tensor(small, device="cuda")
        result, own = torch.empty_like(tensor), ptxrun.Kernel(source, "--block 32,8", device="gpu")
        calls["ptxrun on PyTorch's tensors, with out="] = lambda: own(tensor, gain=0.5, out=result)
    per_call = show("64x64 RGBA, on the GPU already", medians(calls, 5000, settle))
    out.fill(0)
    is_right = np.array_equal(kernel(small, gain=0.5, out=out).get(), wanted[:64, :64])

    def with_cupy() -> object:
        image = cupy.asarray(large)
        made = cupy.empty_like(image)
        raw((120, 270), (32, 8), (image, made, np.int32(3840), np.int32(2160), np.float32(0.5)))
        return made.get()

    calls = {
        "CuPy's upload, launch and download": with_cupy,
        "ptxrun": lambda: kernel(large, gain=0.5),
    }
    per_image = show("3840x2160 RGBA, in NumPy", medians(calls, 10, settle))
    is_right &= all(np.array_equal(np.asarray(call()), wanted) for call in calls.values())
    verdicts = {
        "the results are right": is_right,
        f"a call costs at most {MOST_PER_CALL}x CuPy's": per_call <= MOST_PER_CALL,
        "a 4K array is faster than with CuPy": per_image < 1,
    }
    for words, holds in verdicts.items():
        print(f"{'yes' if holds else 'NO ':3} {words}")
    return all(verdicts.values())


def main() -> int:
    sys.path.insert(0, str(Path(sys.argv[1] if len(sys.argv) > 1 else "build", "python")))
    if not all(map(importlib.util.find_spec, ("cupy", "ptxrun"))):
        print("calls: skipped; it needs CuPy, a GPU and 'make python'")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "brighten.cu")
        source.write_text(SOURCE)
        return 0 if measure(source) else 1


if __name__ == "__main__":
    sys.exit(main())
