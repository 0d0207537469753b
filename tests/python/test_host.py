"""The package on NumPy's arrays. Expected values come from NumPy, or from the command."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import ptxrun
import pytest

IMAGE = np.random.default_rng(1).integers(0, 256, (21, 37, 4), np.uint8)
SOURCE = """
#define I int(blockIdx.x * blockDim.x + threadIdx.x)
__global__ void mix(const float *a, const float *b, float *sum, float *rest, int n, float gain) {
    if (I < n) sum[I] = a[I] + gain * b[I], rest[I] = a[I] - b[I];
}
__global__ void wild(const uchar4 *in, uchar4 *out, int n) { if (I < n) out[I] = in[I - 1]; }
__global__ void half(const uchar4 *in, uchar4 *out, int n) { if (I < n && I % 2) out[I] = in[I]; }
__global__ void talk(int word) { printf("%d\\n", word); }
__global__ void stuck(volatile int *flag) { while (!*flag); *flag = 2; }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("k.cu").write_text(SOURCE)
    Path("broken.cu").write_text("\n__global__ void k() { nonsense; }\n")
    np.save("in.npy", IMAGE)


def negative(image: np.ndarray) -> np.ndarray:
    return image ^ np.array([255, 255, 255, 0], np.uint8)


def command(kernel: str, options: str) -> dict:
    words = ["ptxrun", "run", kernel, "in.npy", "-o", "out.npy", "--json", *shlex.split(options)]
    return json.loads(subprocess.run(words, capture_output=True, check=False).stdout)


@pytest.mark.parametrize(
    ("kernel", "options"),
    [("blur:rows", "--arg sigma=1.5 --then blur:columns"), ("resize", "--size 9x50"), ("grey", "")],
)
def test_pixels_are_the_commands(kernel: str, options: str) -> None:
    assert command(kernel, options)["ok"]
    result, wanted = ptxrun.run(kernel, IMAGE, options=options), np.load("out.npy")
    assert result.dtype == wanted.dtype and np.array_equal(result, wanted)


@pytest.mark.parametrize(
    ("kernel", "options", "place"),
    [
        ("invert", "--arg absent=1", ("", 0)),
        ("broken.cu", "", ("broken.cu", 2)),
        ("k.cu:wild", "--check", ("k.cu", 6)),
    ],
)
def test_errors_are_the_commands(kernel: str, options: str, place: tuple[str, int]) -> None:
    wanted = command(kernel, options)
    with pytest.raises(ptxrun.Error) as caught:
        ptxrun.run(kernel, IMAGE, options=options)
    error = caught.value
    told = {"message": error.message, "remedy": error.remedy, "detail": error.detail or None}
    assert (error.status, told) == (wanted["exit_code"], wanted["error"])
    assert (error.file, error.line) == place and error.remedy in str(error)


def test_any_strides() -> None:
    invert = ptxrun.Kernel("invert")
    large = np.random.default_rng(2).integers(0, 256, (700, 1001, 4), np.uint8)
    for view in (
        IMAGE[::-2, 3::3, ::-1],
        np.asfortranarray(IMAGE),
        np.broadcast_to(IMAGE[0], IMAGE.shape),
        large[:, 1:],
    ):
        assert np.array_equal(invert(view), negative(view))
    canvas = np.zeros((42, 37, 4), np.uint8)
    invert(IMAGE, out=canvas[::-2])
    assert np.array_equal(canvas[::-2], negative(IMAGE)) and not canvas[::2].any()


def test_arguments_and_outputs_by_name() -> None:
    mix = ptxrun.Kernel("k.cu:mix", "--arg gain=3")
    a, b = np.arange(10, dtype=np.float32), np.ones(10, ">f4")
    assert np.array_equal(mix(a, b, out="sum", gain=np.float32(0.5)), a + 0.5)
    total, rest = mix(b, a=a, out=("sum", "rest"))
    assert np.array_equal(total, a + 3) and np.array_equal(rest, a - 1)
    assert mix(a, b, out={"rest": total})["rest"] is total and np.array_equal(total, a - 1)
    assert re.search(r"gain +7", mix.explain(a, b, gain=7))


def test_bad_calls_are_refused() -> None:
    invert = ptxrun.Kernel("invert")
    for words, call in {
        "complex": lambda: invert(np.zeros((2, 2), complex)),
        "empty": lambda: invert(IMAGE[:0]),
        "5 channels": lambda: invert(np.zeros((2, 2, 2, 5), np.uint8)),
        r"u8 \(21, 37, 4\).*u8 \(37, 21, 4\)": lambda: invert(IMAGE, out=IMAGE.swapaxes(0, 1)),
        "read-only array": lambda: invert(IMAGE, out=np.broadcast_to(IMAGE, IMAGE.shape)),
        "'gain' is None": lambda: ptxrun.run("sobel", IMAGE, gain=None),
        "the image is a dict": lambda: invert({}),
        r"--arg gain=.*\n  in Python, --arg NAME=VALUE is a keyword of the call$": lambda: (
            ptxrun.run("k.cu:mix", IMAGE[0, 0] / np.float32(2), np.ones(4, "f4"), out="sum")
        ),
        "not of the library": lambda: ptxrun.Kernel("invert", "--expect in.npy"),
        "not a device": lambda: ptxrun.Kernel("invert", device="tpu"),
        "overwrite": lambda: ptxrun.compare("in.npy", IMAGE, diff="in.npy"),
    }.items():
        with pytest.raises(ptxrun.Error, match=words):
            call()
    assert np.array_equal(invert(IMAGE), negative(IMAGE))


def test_warnings_and_printing(capsys: pytest.CaptureFixture[str]) -> None:
    with pytest.warns(ptxrun.KernelWarning, match="unwritten") as caught:
        ptxrun.run("k.cu:half", IMAGE)
    assert caught[0].filename == __file__
    ptxrun.run("k.cu:talk", word=7, out=(), options="--threads 1 --block 1")
    assert capsys.readouterr().out == "7\n"


def test_a_failed_comparison_explains_itself() -> None:
    other = IMAGE.copy()
    other[3, 5, 0] ^= 2
    assert ptxrun.compare(IMAGE, other, tolerance=2) and not ptxrun.compare(IMAGE, other)
    assert not ptxrun.compare(IMAGE, other[1:])
    with pytest.raises(AssertionError, match="1 of 777 pixels .* at 5,3; max error 2"):
        assert ptxrun.compare(IMAGE, other, tolerance=1).match


def test_a_result_shows_as_a_picture() -> None:
    result = ptxrun.run("invert", IMAGE)
    Path("shown.png").write_bytes(result._repr_png_())
    assert np.array_equal(ptxrun.read("shown.png"), negative(IMAGE))
    assert result.ravel()._repr_png_() is None and np.isscalar(result.sum())


def test_other_threads_run_meanwhile_and_ctrl_c_ends_a_loop() -> None:
    endless = ptxrun.Kernel("invert", "--repeat 2000000000")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        endless(IMAGE)
    assert "invert" in endless.explain(IMAGE)


def test_ctrl_c_does_not_wait_for_a_kernel() -> None:
    script = """if True:
        import os, ptxrun, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stuck = ptxrun.Kernel("k.cu:stuck", "--threads 1 --timeout 1000", device="cpu")
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        stuck(flag=0, out=())"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=100)
    assert b"KeyboardInterrupt" in ended.stderr


def test_ten_thousand_calls_leak_nothing() -> None:
    invert, tiny = ptxrun.Kernel("invert", "--block 2,1"), IMAGE[:1, :2]

    def held() -> tuple[int, int, int]:
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return len(os.listdir("/proc/self/fd")), threading.active_count(), pages

    for _ in range(1000):
        invert(tiny)
    files, threads, pages = held()
    blocks = sys.getallocatedblocks()
    for _ in range(10000):
        invert(tiny)
    assert held()[:2] == (files, threads) and held()[2] < pages + 500
    assert sys.getallocatedblocks() < blocks + 2000


def test_a_constant_that_one_call_sets_does_not_reach_the_next(tmp_path: Path) -> None:
    source = tmp_path / "gain.cu"
    source.write_text("""__constant__ float gain = 1;
        __global__ void scale(const float *in, float *out) {
            out[threadIdx.x] = gain * in[threadIdx.x];
        }""")
    scale, ones = ptxrun.Kernel(str(source)), np.ones(3, np.float32)
    assert [scale(ones).sum(), scale(ones, gain=5).sum(), scale(ones).sum()] == [3, 15, 3]
