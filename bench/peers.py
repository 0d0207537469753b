"""Times whole ptxrun commands beside each peer that is installed, in turns, and checks the outputs.

Usage: peers.py BUILD_FOLDER [PART...] [--count N]; main() lists the parts.
"""

import argparse
import csv
import ctypes
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]
WIDTH, HEIGHT = 3840, 2160
SMALL_WIDTH, SMALL_HEIGHT = 451, 300
RAW = WIDTH * HEIGHT * 4
CORES = len(os.sched_getaffinity(0))
# As ptxrun starts the driver, which takes less memory than the default.
FRUGAL = ["env", "CUDA_DEVICE_MAX_CONNECTIONS=1"]


@dataclass
class Cost:
    seconds: float
    peak: float


@dataclass
class Bench:
    build: Path
    work: Path
    small_count: int | None

    def __post_init__(self) -> None:
        self.ptxrun = self.build / "ptxrun"
        report = subprocess.run([self.ptxrun, "doctor", "--json"], capture_output=True, check=False)
        self.doctor = json.loads(report.stdout)
        has_gpu = bool(self.doctor["gpus"])
        self.devices = ["gpu", "cpu"] if has_gpu else ["cpu"]
        probe = [sys.executable, "-c", "import cupy, cv2"]
        has_cupy = (
            has_gpu and not subprocess.run(probe, capture_output=True, check=False).returncode
        )
        script = Path(__file__).with_name("cupy_copy.py")
        self.cupy: Command = [sys.executable, script] if has_cupy else []
        self.empty = self.build / "bench/tools/empty_driver"

    def image(self, kind: str, seed: int = 1, width: int = WIDTH, height: int = HEIGHT) -> Path:
        """Images are kept between runs, since libpng takes seconds to write one."""
        path = self.build / "bench/images" / f"{kind}-{width}x{height}-{seed}.png"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            maker, unfinished = self.build / "bench/tools/make_image", path.with_suffix(".new")
            subprocess.run(
                [maker, kind, str(width), str(height), str(seed), unfinished], check=True
            )
            unfinished.rename(path)
        return path

    def crops(self, sizes: list[tuple[int, int]]) -> list[Path]:
        """RGB pieces of the photo, from all over it. They are kept between runs too."""
        photo, kept, places = self.image("photo"), self.build / "bench/images", random.Random(1)
        names = [
            f"{w}x{h}+{places.randrange(WIDTH - w)}+{places.randrange(HEIGHT - h)}"
            for w, h in sizes
        ]
        missing = [name for name in names if not (kept / f"{name}.png").exists()]
        with tempfile.TemporaryDirectory(dir=kept) as unfinished, ThreadPoolExecutor(CORES) as pool:
            crop: Command = [self.build / "bench/tools/crop", photo, unfinished]
            shares = [[*crop, *missing[i::CORES]] for i in range(min(CORES, len(missing)))]
            list(pool.map(subprocess.check_call, shares))
            for path in list(Path(unfinished).iterdir()):
                path.rename(kept / path.name)
        return [kept / f"{name}.png" for name in names]

    def folder(self, count: int) -> Path:
        path = self.work / f"photos-{count}"
        path.mkdir(exist_ok=True)
        for i in range(count):
            link = path / f"{i:04}.png"
            if not link.exists():
                link.symlink_to(self.image("photo", 1 + i % 2))
        return path

    def sink(self, count: int) -> Path:
        """A folder whose files are written through to nowhere, for runs too large to keep."""
        path = Path(tempfile.mkdtemp(dir=self.work))
        for i in range(count):
            (path / f"{i:04}.png").symlink_to(os.devnull)
        return path

    def cost(self, command: Command, code: int = 0) -> Cost:
        measure = self.build / "bench/tools/measure"
        result = subprocess.run([measure, *command], capture_output=True, text=True, check=True)
        status, seconds, peak = result.stdout.split()
        if int(status) != code:
            sys.exit(f"{' '.join(map(str, command))} exited with {status}:\n{result.stderr}")
        return Cost(float(seconds), int(peak))

    def race(self, commands: dict[str, Command], rounds: int, code: int = 0) -> dict[str, Cost]:
        """Medians, after one round to warm the caches."""
        runs = [{n: self.cost(c, code) for n, c in commands.items()} for _ in range(rounds + 1)][1:]
        return {
            name: Cost(
                statistics.median(run[name].seconds for run in runs),
                statistics.median(run[name].peak for run in runs),
            )
            for name in commands
        }

    def check(self, original: Path, copy: Path) -> None:
        subprocess.run([self.build / "tests/tools/pngtool", "same", original, copy], check=True)


def show(title: str, costs: dict[str, Cost], images: int = 0) -> None:
    print(f"\n{title}")
    ours = next(iter(costs.values())).seconds
    for name, cost in costs.items():
        figure = (
            f"{images / cost.seconds:7.1f} images/s" if images else f"{cost.seconds * 1e3:7.0f} ms"
        )
        print(f"  {name:28}{figure}  {cost.seconds / ours:6.2f}x ptxrun's time")


def copy(b: Bench) -> None:
    for kind in ("photo", "screenshot", "noise"):
        source, ours, theirs = b.image(kind), b.work / "ours.png", b.work / "theirs.png"
        for device in b.devices:
            commands: dict[str, Command] = {}
            commands["ptxrun"] = [b.ptxrun, "copy", source, ours, "--device", device]
            if device == "gpu":
                commands["an empty driver program"] = [b.empty]
            if device == "gpu" and b.cupy and kind == "photo":
                commands["CuPy + OpenCV"] = [*b.cupy, source, theirs]
            if device == "cpu" and shutil.which("vips"):
                commands["vips copy"] = ["vips", "copy", source, theirs]
            show(f"copy of the {kind} on the {device}", b.race(commands, 7))
            b.check(source, ours)
            if theirs.exists():
                b.check(source, theirs)
                theirs.unlink()


def warm_workers(b: Bench, *options: str) -> list[dict[str, int]]:
    command: Command = [b.ptxrun, "doctor", "--json", *options]
    report = subprocess.run(command, capture_output=True, check=False)
    workers: list[dict[str, int]] = json.loads(report.stdout)["warm"]
    return workers


def warm_row(b: Bench, title: str, job: str, source: Path) -> None:
    """A worker keeps the driver loaded, which speeds up other processes, so those go first."""
    device, rounds = b.devices[0], 15
    ours, cold = b.work / "warm.png", b.work / "cold.png"
    alone = {"ptxrun, cold": small_command(b, job, device, source, cold)}
    if device == "gpu":
        alone["an empty driver program"] = [b.empty]
    others = b.race(alone, 7)
    command = [*small_command(b, job, device, source, ours), "--keep-warm", "30"]
    try:
        first = b.cost(command)
        costs = b.race({"ptxrun, warm": command}, rounds)
    finally:
        workers = warm_workers(b, "--stop-warm")
    if [worker["commands"] for worker in workers] != [rounds + 2]:
        sys.exit(f"not every command was run by one warm worker: {workers}")
    b.check(source if job == "copy" else cold, ours)
    costs |= {"ptxrun, starting the worker": first, **others}
    base = list(costs)[-1]
    print(f"\n{job} of {title} on the {device}")
    for name, cost in costs.items():
        ratio = cost.seconds / costs[base].seconds
        print(f"  {name:28}{cost.seconds * 1e3:7.1f} ms  {ratio:6.3f}x {base}", flush=True)


def warm(b: Bench) -> None:
    little = b.image("photo", 1, SMALL_WIDTH, SMALL_HEIGHT)
    for job in ("copy", "sobel"):
        warm_row(b, f"{SMALL_WIDTH}x{SMALL_HEIGHT}", job, little)
    warm_row(b, "the photo", "copy", b.image("photo"))


def folder(b: Bench) -> None:
    device = b.devices[0]
    count = 256 if device == "gpu" else 32
    source = b.folder(count)
    commands: dict[str, Command] = {}
    commands["ptxrun"] = [b.ptxrun, "copy", source, b.work / "0", "--device", device]
    if b.cupy:
        commands[f"CuPy + OpenCV, {CORES} threads"] = [*b.cupy, source, b.work / "1", str(CORES)]
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(3):
        for index, (name, command) in enumerate(commands.items()):
            times[name].append(b.cost(command).seconds)
            outputs = sorted((b.work / str(index)).iterdir())
            if len(outputs) != count:
                sys.exit(f"{name} wrote {len(outputs)} files of {count}")
            b.check(source / outputs[-1].name, outputs[-1])
            b.check(source / outputs[0].name, outputs[0])
            if len({(i % 2, file.stat().st_size) for i, file in enumerate(outputs)}) != 2:
                sys.exit(f"{name} wrote different files for one photo")
            shutil.rmtree(b.work / str(index))
    costs = {name: Cost(statistics.median(each), 0) for name, each in times.items()}
    show(f"a folder of {count} photos on the {device}", costs, count)


def mixed_sizes(count: int) -> list[tuple[int, int]]:
    """From a half to one and a half times the small area, both wide and tall."""
    dice, sizes = random.Random(2), []
    for _ in range(count):
        area, width = SMALL_WIDTH * SMALL_HEIGHT * dice.uniform(0.5, 1.5), dice.randrange(200, 800)
        sizes.append((width, round(area / width)))
    return sizes


def file_sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in folder.iterdir()}


def small_command(b: Bench, job: str, device: str, source: Path, output: Path) -> Command:
    words: Command = ["copy", source] if job == "copy" else ["run", job, source, "-o"]
    return [b.ptxrun, *words, output, "-q", "--device", device]


def beside_floor(b: Bench, job: str, device: str, source: Path) -> None:
    """Prints a row: a batch's time, that of its codecs alone, one start-up's, and their ratio."""
    files = sorted(source.iterdir())
    ours, theirs, single = b.work / "ours", b.work / "floor", b.work / "single.png"
    sample = {*files[:: len(files) // 4 + 1], files[-1]}
    for file in sample:
        b.cost(small_command(b, job, device, file, b.work / file.name))
    floor: Command = [b.build / "bench/codec_floor", source, theirs]
    batches, floors = [], []
    for _ in range(3):
        batches.append(b.cost(small_command(b, job, device, source, ours)).seconds)
        for file in sample:
            b.check(b.work / file.name, ours / file.name)
            if job == "copy":
                b.check(file, ours / file.name)
        written = file_sizes(ours)
        if job == "copy":
            # Its unwritten pages would slow the floor's writes.
            shutil.rmtree(ours)
        floors.append(float(subprocess.check_output(floor if job == "copy" else [*floor, ours])))
        if file_sizes(theirs) != written:
            sys.exit(f"{job} and its floor wrote different files")
        shutil.rmtree(theirs)
        shutil.rmtree(ours, ignore_errors=True)
    start = b.race({"": small_command(b, "copy", device, files[0], single)}, 5)[""].seconds
    batch, least = statistics.median(batches), statistics.median(floors)
    figures = f"{batch:8.3f} s{least:8.3f} s{start:8.3f} s{(batch - start) / least:7.2f}x"
    print(f"  {f'{job} of {len(files)} on the {device}':28}{figures}", flush=True)


def small(b: Bench) -> None:
    device = b.devices[0]
    count = b.small_count or (5000 if device == "gpu" else 200)
    sizes = mixed_sizes(count)
    kinds = {
        f"of {SMALL_WIDTH}x{SMALL_HEIGHT}": b.crops([(SMALL_WIDTH, SMALL_HEIGHT)] * 50),
        f"in {len(set(sizes))} sizes": b.crops(sizes),
    }
    data = os.environ.get("PTXRUN_TEST_DATA", Path(__file__).parent / "../../shared")
    real = Path(data, "photos/chelsea.png")
    if real.exists():
        kinds[f"that are {real.name}"] = [real]
    else:
        print(f"\nskipped: {real} is missing; set PTXRUN_TEST_DATA")
    for kind, pictures in kinds.items():
        source, tenth = b.work / "small", b.work / "tenth"
        for path, files in ((source, count), (tenth, max(count // 10, 1))):
            path.mkdir()
            for i in range(files):
                shutil.copyfile(pictures[i % len(pictures)], path / f"{i:05}.png")
        os.sync()
        print(f"\n{count} RGB photos {kind}; the ratio is (ptxrun - start-up) / floor")
        print(f"  {'':28}{'ptxrun':>10}{'floor':>10}{'start-up':>10}{'ratio':>8}")
        beside_floor(b, "copy", device, source)
        beside_floor(b, "sobel", device, source)
        beside_floor(b, "sobel", "cpu", tenth)
        shutil.rmtree(source)
        shutil.rmtree(tenth)


def compare(b: Bench) -> None:
    pair = [b.image("photo"), b.image("photo", 2)]
    commands: dict[str, Command] = {"ptxrun": [b.ptxrun, "compare", *pair]}
    if shutil.which("compare"):
        commands["ImageMagick"] = ["compare", "-metric", "AE", *pair, "null:"]
    show("compare of two different photos", b.race(commands, 7, code=1))


def inflate(b: Bench) -> None:
    own = b.work / "photo-by-ptxrun.png"
    b.cost([b.ptxrun, "copy", b.image("photo"), own])
    files = [b.image("photo"), own, b.image("screenshot"), b.image("noise")]
    print(flush=True)
    subprocess.run([b.build / "bench/inflate", *files], check=True)


def size(b: Bench) -> None:
    print("\noutput size")
    for kind in ("photo", "screenshot", "noise"):
        source, ours = b.image(kind), b.work / "ours.png"
        b.cost([b.ptxrun, "copy", source, ours])
        b.check(source, ours)
        own, default = ours.stat().st_size, source.stat().st_size
        print(f"  {kind:28}{own / 1e6:7.2f} MB  {own / default:6.3f}x libpng's default")


def memory(b: Bench) -> None:
    source, ours = b.image("photo"), b.work / "ours.png"
    for device in b.devices:
        print(f"\npeak memory on the {device}")
        costs = b.race(
            {
                "empty": [*FRUGAL, b.empty] if device == "gpu" else [b.ptxrun, "--version"],
                "copy": [b.ptxrun, "copy", source, ours, "--device", device],
                "run invert": [b.ptxrun, "run", "invert", source, "-o", ours, "--device", device],
            },
            3,
        )
        empty = costs.pop("empty").peak
        for name, cost in costs.items():
            above = (cost.peak - empty) / RAW
            print(f"  {name:28}{cost.peak / 1e6:7.0f} MB  {above:6.2f}x raw above an empty program")
        for count in (100, 1000) if device == b.devices[0] else ():
            batch = b.cost([b.ptxrun, "copy", b.folder(count), b.sink(count), "--device", device])
            print(f"  {f'a batch of {count}':28}{batch.peak / 1e6:7.0f} MB")


def scaling(b: Bench) -> None:
    ours, heights = b.work / "ours.png", {1: HEIGHT // 2, 4: 2 * HEIGHT, 10: 5 * HEIGHT}
    with ThreadPoolExecutor() as pool:
        sources = list(pool.map(lambda h: b.image("photo", 1, 2 * WIDTH, h), heights.values()))
    for device in b.devices:
        print(f"\ncopy of larger photos on the {device}")
        commands: dict[str, Command] = {
            str(times): [b.ptxrun, "copy", source, ours, "--device", device]
            for times, source in zip(heights, sources, strict=True)
        }
        for times, cost in b.race(commands, 3).items():
            each = cost.seconds * 1e3 / int(times)
            print(f"  {f'{times}x 4K':28}{cost.seconds * 1e3:7.0f} ms  {each:6.0f} ms for each 4K")
        b.check(sources[-1], ours)


def bare_compile(nvrtc: ctypes.CDLL, source: str, options: list[bytes]) -> float:
    program, start = ctypes.c_void_p(), time.perf_counter()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"k.cu", 0, None, None)
    if nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options)):
        sys.exit("the bare compilation failed")
    seconds = time.perf_counter() - start
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return seconds


def watch(b: Bench) -> None:
    kernel, output = b.work / "edited.cu", b.work / "watched.png"
    original = Path(__file__).parent.parent.joinpath("ptx/examples/plain/invert.cu").read_text()
    nvrtc = ctypes.CDLL(b.doctor["nvrtc"]["path"])
    on_gpu = b.devices[0] == "gpu"
    target = b.doctor["gpus"][0]["architecture"] if on_gpu else "compute_90"
    kernel.write_text(original)
    command: Command = [b.ptxrun, "watch", kernel, b.image("photo"), "-o", output, "--json"]
    bare, whole = [], []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        process.stdout.readline()
        for edit in range(1, 16):
            source = original.replace("255 -", f"{255 - edit} -")
            bare.append(bare_compile(nvrtc, source, [f"-arch={target}".encode()]))
            old, start = output.stat().st_ino, time.perf_counter()
            kernel.write_text(source)
            while output.stat().st_ino == old and time.perf_counter() - start < 10:
                time.sleep(0.0002)
            whole.append(time.perf_counter() - start)
            if not json.loads(process.stdout.readline()).get("changed_pixels"):
                process.terminate()
                sys.exit("an edit changed nothing")
        process.terminate()
    ours, theirs = (statistics.median(each) * 1e3 for each in (whole, bare))
    print(f"\nwatch on the {b.devices[0]}, from a save to the new PNG")
    print(f"  {ours:.0f} ms, against {theirs:.0f} for NVRTC alone: {ours - theirs:.0f} ms more")


def nsight(b: Bench) -> None:
    if b.devices[0] != "gpu" or not shutil.which("ncu"):
        return
    large = b.work / "large.png"
    b.cost([b.ptxrun, "run", "ripples", "--size", "8192x8192", "-o", large])
    report = subprocess.check_output([b.ptxrun, "bench", "copy", large, "--json"])
    ours = json.loads(report)["best"]
    profile: Command = [
        "ncu",
        "--clock-control",
        "none",
        "--metrics",
        "gpu__time_duration.sum",
        "--csv",
    ]
    command: Command = [*profile, b.ptxrun, "copy", large, os.devnull]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    rows = [row for row in csv.reader(lines) if "gpu__time_duration.sum" in row]
    print("\nthe copy kernel on 8192x8192, by bench and by Nsight Compute")
    if not rows:
        print("  skipped: Nsight Compute cannot profile here")
        return
    theirs = float(rows[0][-1].replace(",", "")) / 1e6
    for key in ("warm_ms", "cold_ms"):
        print(f"  {key:28}{ours[key]:7.4f}  {ours[key] / theirs:6.3f}x its {theirs:.4f} ms")


def main() -> None:
    parts: list[Callable[[Bench], None]] = [
        copy,
        warm,
        folder,
        small,
        compare,
        inflate,
        size,
        memory,
        scaling,
        watch,
        nsight,
    ]
    parser = argparse.ArgumentParser()
    parser.add_argument("build", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(part.__name__ for part in parts))
    parser.add_argument("--count", type=int, help="files for small: 5000, or 200 with no GPU")
    arguments = parser.parse_args()
    for name in set(arguments.parts) - {part.__name__ for part in parts}:
        parser.error(f"there is no part '{name}'")
    with tempfile.TemporaryDirectory() as work:
        os.environ["PTXRUN_CACHE_DIR"] = f"{work}/cache"
        os.environ["PTXRUN_WARM_DIR"] = f"{work}/warm"
        os.environ.pop("PTXRUN_KEEP_WARM", None)
        os.environ.pop("CUDA_DEVICE_MAX_CONNECTIONS", None)
        bench = Bench(arguments.build.resolve(), Path(work), arguments.count)
        print(f"Whole processes on {CORES} cores, {WIDTH}x{HEIGHT} RGBA; medians")
        for part in parts:
            if part.__name__ in (arguments.parts or [part.__name__]):
                part(bench)
                sys.stdout.flush()


if __name__ == "__main__":
    main()
