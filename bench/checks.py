"""Times --check beside a plain run on the CPU device, and weighs its memory.

Usage: checks.py BUILD_FOLDER
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from peers import CORES, HEIGHT, WIDTH, Bench, Command

# Each kernel's words, and the bytes of its buffers for each pixel.
KERNELS: dict[str, tuple[list[str], int]] = {
    "invert": (["invert"], 8),
    "grey": (["grey"], 5),
    "sobel": (["sobel"], 5),
    "rotate": (["rotate", "--arg", "degrees=30"], 20),
    "blur5": ([str(Path(__file__).with_name("blur5.cu"))], 8),
}


def kernel_ms(command: Command) -> float:
    result = subprocess.run([*command, "--json"], capture_output=True, check=True)
    return float(json.loads(result.stdout)["stages"][0]["kernel_ms"])


def race(b: Bench, name: str, source: Path, pixels: int) -> None:
    words, size = KERNELS[name]
    plain: Command = [b.ptxrun, "run", *words, source, "-o", b.work / "out.png", "--device", "cpu"]
    both: dict[str, Command] = {"plain": plain, "checked": [*plain, "--check"]}
    costs = b.race(both, 3)
    rounds = [[kernel_ms(command) for command in both.values()] for _ in range(3)]
    fast, slow = (statistics.median(times) for times in zip(*rounds, strict=True))
    peak = costs["checked"].peak - b.cost([b.ptxrun, "--version"]).peak
    print(
        f"  {name:8}{fast:7.0f} ms{slow:7.0f} ms{slow / fast:7.1f}x"
        f"{costs['checked'].seconds / costs['plain'].seconds:9.1f}x{peak / (size * pixels):9.1f}x"
    )


def main() -> None:
    os.environ["PTXRUN_CPU"] = "interpret"  # as a checked launch is
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as work:
        b = Bench(Path(sys.argv[1]).resolve(), Path(work), None)
        for width, height in ((WIDTH, HEIGHT), (1214, 683)):
            print(f"\n--check at {width}x{height}, with {CORES} cores; medians")
            print(f"  {'':8}{'plain':>10}{'checked':>10}{'kernel':>8}{'command':>10}{'memory':>10}")
            for name in KERNELS:
                race(b, name, b.image("photo", 1, width, height), width * height)


if __name__ == "__main__":
    main()
