"""Times `exec` beside nvcc, on a program that exits with 0.

Usage: programs.py BUILD_FOLDER [SOURCE... [-I, -D, -L and -l]] [-- ARGS]
"""

import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from peers import CORES, Bench, Command, show


def alone(b: Bench, command: Command, arguments: list[str]) -> Command:
    """The program that exec builds, on the same libraries with no exec around it."""
    told = subprocess.run([*command, "-v"], capture_output=True, text=True, check=False).stderr
    running = re.search(r"running (.*) with the libraries in ", told)
    if not running:
        sys.exit(told)
    return ["env", f"LD_LIBRARY_PATH={b.doctor['exec']['libraries']}", running[1], *arguments]


def race(b: Bench, sources: list[str], arguments: list[str]) -> None:
    device = b.devices[0]
    command: Command = [b.ptxrun, "exec", "--device", device, *sources]
    cached: dict[str, Command] = {"ptxrun exec": [*command, "--", *arguments]}
    first: dict[str, Command] = {"ptxrun exec": [*command, "--no-cache", "--", *arguments]}
    # Both compile for one architecture.
    architecture = b.doctor["gpus"][0]["architecture"] if device == "gpu" else "sm_90"
    built = str(b.work / "built")
    build = ["nvcc", "-O2", f"-arch={architecture}", *sources, "-o", built]
    if device == "cpu":
        cached["its program alone"] = alone(b, command, arguments)
        first["nvcc's build, not run"] = build
    else:
        subprocess.run(build, check=True)
        cached["nvcc's program"] = [built, *arguments]
        both = f"{shlex.join(build)} && {shlex.join([built, *arguments])}"
        first["nvcc's build and run"] = ["sh", "-c", both]
    print(f"\n{shlex.join(sources)} on the {device}, with {CORES} cores; medians")
    show("from the cache", b.race(cached, 15))
    show("the first time", b.race(first, 3))


def launches(b: Bench) -> None:
    """The program times its own loop, so the start-up is left out."""
    source, built = str(Path(__file__).with_name("launches.cu")), str(b.work / "launches")
    build = ["nvcc", "-O2", f"-arch={b.doctor['gpus'][0]['architecture']}", source]
    subprocess.run([*build, "-o", built], check=True)
    commands: dict[str, Command] = {
        "nvcc's program": [built],
        "that under exec": [b.ptxrun, "exec", "--", built],
        "exec of its source": [b.ptxrun, "exec", source],
    }
    rounds = [[float(subprocess.check_output(c)) for c in commands.values()] for _ in range(5)]
    print("\none launch of a small kernel; medians")
    for name, times in zip(commands, zip(*rounds, strict=True), strict=True):
        print(f"  {name:24}{statistics.median(times):7.2f} microseconds")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if not shutil.which("nvcc"):
        print("programs: skipped, since there is no nvcc")
        return
    words = sys.argv[2:]
    cut = words.index("--") if "--" in words else len(words)
    sources = words[:cut] or [os.path.relpath(Path(__file__).with_name("whole_program.cu"))]
    with tempfile.TemporaryDirectory() as work:
        os.environ["PTXRUN_CACHE_DIR"] = f"{work}/cache"
        b = Bench(Path(sys.argv[1]).resolve(), Path(work), None)
        race(b, sources, words[cut + 1 :])
        if "gpu" in b.devices and not words:
            launches(b)


if __name__ == "__main__":
    main()
