"""Times 1080p RGBA frames through `invert` in a pipe, beside cat, and checks what comes out.

Usage: frames.py BUILD_FOLDER [FRAMES]
"""

import fcntl
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peers import CORES, Bench, Command

WIDTH, HEIGHT = 1920, 1080
FRAME = WIDTH * HEIGHT * 4
DISTINCT = 10
ROUNDS = 5
LARGE_PIPE = 1 << 20


def flow(source: Path, repeats: int, middle: Command, pipe_size: int = 0) -> float:
    """The seconds that `cat SOURCE... | MIDDLE | cat >/dev/null` takes."""
    (first_out, first_in), (second_out, second_in) = os.pipe(), os.pipe()
    for end in (first_in, second_in) if pipe_size else ():
        fcntl.fcntl(end, fcntl.F_SETPIPE_SZ, pipe_size)
    start = time.perf_counter()
    processes = [
        subprocess.Popen(["cat", *[str(source)] * repeats], stdout=first_in),
        subprocess.Popen(middle, stdin=first_out, stdout=second_in),
        subprocess.Popen(["cat"], stdin=second_out, stdout=subprocess.DEVNULL),
    ]
    for end in (first_out, first_in, second_out, second_in):
        os.close(end)
    codes = [process.wait() for process in processes]
    if any(codes):
        sys.exit(f"the pipe through {middle[0]} exited with {codes}")
    return time.perf_counter() - start


def check(command: Command, frames: bytes) -> None:
    expected = bytearray(frames.translate(bytes(range(255, -1, -1))))
    expected[3::4] = frames[3::4]
    if subprocess.run(command, input=frames, stdout=subprocess.PIPE, check=True).stdout != expected:
        sys.exit("the frames that came out are not the negatives of those that went in")


def race(b: Bench, count: int) -> None:
    device, repeats = b.devices[0], max(count // DISTINCT, 1)
    source, frames = b.work / "frames.raw", random.Random(1).randbytes(DISTINCT * FRAME)
    source.write_bytes(frames)
    ours: Command = [b.ptxrun, "run", "invert", "-", "-o", "-", "--device", device]
    ours = [*ours, "--raw", f"{WIDTH}x{HEIGHT}:rgba8"]
    check(ours, frames)
    # ptxrun enlarges its pipes, so cat is timed with such pipes too.
    entrants: dict[str, tuple[Command, int]] = {
        "cat": (["cat"], 0),
        "cat, with 1 MiB pipes": (["cat"], LARGE_PIPE),
        "ptxrun run invert": (ours, 0),
    }
    rounds = [
        {name: flow(source, repeats, *entrant) for name, entrant in entrants.items()}
        for _ in range(ROUNDS)
    ]
    rates = {n: repeats * DISTINCT / statistics.median(r[n] for r in rounds) for n in entrants}
    print(f"\n{repeats * DISTINCT} frames of {WIDTH}x{HEIGHT} RGBA through a pipe,", end=" ")
    print(f"on the {device}, with {CORES} cores; medians, with start-up")
    for name, rate in rates.items():
        print(f"  {name:28}{rate:7.1f} frames/s  {rate / rates['cat']:6.2f}x cat's rate")


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as work:
        b = Bench(Path(sys.argv[1]).resolve(), Path(work), None)
        race(b, int(sys.argv[2]) if sys.argv[2:] else 1000 if b.devices[0] == "gpu" else 50)


if __name__ == "__main__":
    main()
