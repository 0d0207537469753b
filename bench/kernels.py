"""On a GPU, times --repeat beside a hand-written loop, and the tuned built-ins beside plain ones.

Usage: kernels.py BUILD_FOLDER
"""

import json
import math
import os
import random
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from peers import Bench, Command, show

SIDE, PASSES, ROUNDS = 256, 1000, 7
WIDTH, HEIGHT = 7680, 4320
HERE = Path(__file__).parent


def loop(b: Bench) -> None:
    source, built, first = HERE / "stencil.cu", b.work / "stencil", b.work / "first.pgm"
    architecture = b.doctor["gpus"][0]["architecture"]
    subprocess.run(["nvcc", "-O2", f"-arch={architecture}", source, "-o", built], check=True)
    first.write_bytes(
        f"P5 {SIDE} {SIDE} 255\n".encode() + b"\xff" * SIDE + bytes(SIDE * (SIDE - 1))
    )
    last = b.work / "last.npy"
    ours: Command = [
        b.ptxrun,
        "run",
        source,
        first,
        "--repeat",
        str(PASSES),
        "-o",
        last,
        "--json",
        "-q",
    ]
    theirs: Command = [built, str(SIDE), str(PASSES)]
    own, other = [], []
    for _ in range(ROUNDS):
        own.append(json.loads(subprocess.check_output(ours))["stages"][0]["kernel_ms"])
        milliseconds, corner = map(float, subprocess.check_output(theirs).split())
        other.append(milliseconds)
        pixels = last.read_bytes()[-4 * SIDE * SIDE :]
        if not math.isclose(struct.unpack_from("f", pixels)[0], corner, rel_tol=1e-6):
            sys.exit("the two loops disagree")
    mine, hand = statistics.median(own), statistics.median(other)
    print(f"\n{PASSES} passes over {SIDE}x{SIDE} floats; medians")
    print(f"  the loop alone: {mine:.2f} ms, against {hand:.2f} by hand; {mine / hand:.2f}x")
    show("whole commands", b.race({"ptxrun run --repeat": ours, "by hand": theirs}, 3))


def built_ins(b: Bench) -> None:
    noise = random.Random(1).randbytes(4 * WIDTH * HEIGHT)
    colour, grey = b.work / "noise.pam", b.work / "noise.pgm"
    header = (
        f"P7\nWIDTH {WIDTH}\nHEIGHT {HEIGHT}\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    )
    colour.write_bytes(header.encode() + noise)
    grey.write_bytes(f"P5 {WIDTH} {HEIGHT} 255\n".encode() + noise[: WIDTH * HEIGHT])
    print(f"\n{WIDTH}x{HEIGHT} random pixels; shares of the card's copy bandwidth")
    for name in "invert", "grey", "sobel", "histogram":
        image, plain = (
            grey if name == "histogram" else colour,
            HERE.parent / f"ptx/examples/plain/{name}.cu",
        )
        command: Command = [b.ptxrun, "bench", name, image, "--vs", plain, "--json"]
        tuned, simple = json.loads(subprocess.check_output(command))["trials"]
        print(f"  {name:10}{tuned['cold_ms']:7.3f} ms {tuned['share_of_copy']:4.0%};", end=" ")
        print(f"plain {simple['cold_ms']:.3f} ms {simple['share_of_copy']:4.0%}")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as work:
        os.environ["PTXRUN_CACHE_DIR"] = f"{work}/cache"
        b = Bench(Path(sys.argv[1]).resolve(), Path(work), None)
        if "gpu" not in b.devices or not shutil.which("nvcc"):
            print("kernels: skipped, since it needs a GPU and nvcc")
            return
        loop(b)
        built_ins(b)


if __name__ == "__main__":
    main()
