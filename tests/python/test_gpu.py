"""The package on arrays on a GPU, of the library that ARRAYS names: cupy, torch or stand-in.

Each call is made several times, since the first, the second and the rest go different ways.
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import ptxrun
import pytest

ARRAYS = os.environ.get("ARRAYS", "cupy")
if ARRAYS == "stand-in":
    sys.modules["cupy"] = __import__("stand_in_cupy")
xp = pytest.importorskip("torch" if ARRAYS == "torch" else "cupy")
RANDOM = np.random.default_rng(1)
SOURCE = """
#define I int(blockIdx.x * blockDim.x + threadIdx.x)
__global__ void scale(const float *in, float *out, int n, float gain) {
    if (I < n) out[I] = gain * in[I];
}
__global__ void above(const float *in, float *out, int n, float least) {
    if (I < n && in[I] > least) out[I] = in[I];
}
__global__ void red(const uchar4 *in, uchar4 *out, int n) { if (I < n) out[I].x = in[I].x | 1; }
__global__ void bump(float *both, int n) { if (I < n) both[I] += 1; }
__global__ void flip(const float *in, float *out, int n) { if (I < n) out[I] = in[n - 1 - I]; }
__global__ void wild(const int *in, int *out, int n) { if (I < n) out[I + 64L * in[I]] = 1; }
__global__ void map(const unsigned char *in, const float *table, float *out, int n) {
    if (I < n) out[I] = table[in[I]];
}
"""


def up(array: np.ndarray) -> Any:  # noqa: ANN401
    return xp.tensor(array, device="cuda") if ARRAYS == "torch" else xp.asarray(array)


def down(array: Any) -> np.ndarray:  # noqa: ANN401
    return array.cpu().numpy() if ARRAYS == "torch" else array.get()


def picture() -> np.ndarray:
    return RANDOM.integers(0, 256, (24, 40, 4), np.uint8)


def floats() -> np.ndarray:
    return RANDOM.random((24, 40), np.float32)


def negative(image: np.ndarray) -> np.ndarray:
    return image ^ np.array([255, 255, 255, 0], np.uint8)


class Counted(ptxrun.Kernel):
    """Counts the calls that reach Python, and those that go through the engine."""

    in_python = runs = 0

    def _call(self, *images: object, **arguments: object) -> object:
        self.in_python += 1
        return super()._call(*images, **arguments)

    def _run(self, *call: object) -> object:
        self.runs += 1
        return super()._run(*call)


# The stand-in takes only PTX.
@pytest.fixture(scope="module")
def ptx(tmp_path_factory: pytest.TempPathFactory) -> Path:
    source = tmp_path_factory.mktemp("kernels") / "k.cu"
    source.write_text(SOURCE)
    subprocess.run(["ptxrun", "compile", source, "-o", source.with_suffix(".ptx")], check=True)
    return source.with_suffix(".ptx" if ARRAYS == "stand-in" else ".cu")


@pytest.fixture(autouse=True)
def shipped_ptx(monkeypatch: pytest.MonkeyPatch) -> None:
    if ARRAYS == "stand-in":
        monkeypatch.setenv("PTXRUN_NVRTC", "none")


def test_later_calls_are_in_place() -> None:
    invert = Counted("invert")
    for _ in range(3):
        image, out = picture(), up(picture())
        assert invert(up(image), out=out) is out
        assert np.array_equal(down(out), negative(image))
    assert (invert.in_python, invert.runs) == (1, 1)
    made = invert(up(image))
    assert type(made) is type(out) and np.array_equal(down(made), negative(image))
    assert invert.runs == 1


def test_a_float_may_change(ptx: Path) -> None:
    scale, image, out = Counted(f"{ptx}:scale"), floats(), up(floats())
    for gain in (2.0, 0.1, -3, 1e-05, 2.0):
        scale(up(image), gain=gain, out=out)
        assert np.array_equal(down(out), np.float32(gain) * image)
    assert scale.runs == 1


@pytest.mark.filterwarnings("ignore::ptxrun.KernelWarning")
def test_what_is_not_written_is_zero(ptx: Path) -> None:
    above, red = Counted(f"{ptx}:above"), Counted(f"{ptx}:red")
    histogram = ptxrun.Kernel("histogram")
    for offset, least in ((1, 0.5), (0, 0.5), (0, 0.25), (0, 0.25)):
        image, colours = floats() + np.float32(offset), picture()
        out = above(up(image), least=least, out=up(floats()))
        assert np.array_equal(down(out), np.where(image > least, image, 0))
        out = down(red(up(colours), out=up(picture())))
        assert np.array_equal(out[..., 0], colours[..., 0] | 1) and not out[..., 1:].any()
        assert down(histogram(up(colours))).sum() == 24 * 40
    assert (above.runs, red.runs) == (2, 1)


def test_an_input_changes_only_if_it_is_the_output(ptx: Path) -> None:
    bump, flip = ptxrun.Kernel(f"{ptx}:bump"), ptxrun.Kernel(f"{ptx}:flip")
    for _ in range(3):
        image = floats()
        array = up(image)
        assert np.array_equal(down(bump(array)), image + 1)
        assert np.array_equal(down(bump(array, out=array)), image + 1)
        array = up(image)
        assert np.array_equal(down(flip(array)), image[::-1, ::-1])
        assert np.array_equal(down(flip(array, out=array)), image[::-1, ::-1])


def test_tables_strides_and_textures(ptx: Path) -> None:
    look_up, invert = ptxrun.Kernel(f"{ptx}:map"), ptxrun.Kernel("invert")
    copy, blur = ptxrun.Kernel("copy"), ptxrun.Kernel("blur:rows", "--then blur:columns")
    for _ in range(3):
        image, table = picture(), RANDOM.random(256, np.float32)
        out = look_up(up(image[..., 0].copy()), table=up(table))
        assert np.array_equal(down(out), table[image[..., 0]])
        canvas = up(np.zeros_like(image))
        invert(up(image)[::2, 1::2], out=canvas[1::2, ::2])
        wanted = np.zeros_like(image)
        wanted[1::2, ::2] = negative(image[::2, 1::2])
        assert np.array_equal(down(canvas), wanted)
        assert np.array_equal(down(copy(up(image))), image)
        assert np.array_equal(down(blur(up(image), sigma=1)), blur(image, sigma=1))


def test_a_fault_names_its_line_and_leaves_the_cpu_device(ptx: Path) -> None:
    script = f"""if True:
        import numpy as np, ptxrun, pytest, test_gpu
        wild = ptxrun.Kernel("{ptx}:wild")
        with pytest.raises(ptxrun.Error) as fault:
            wild(test_gpu.up(np.full((8, 8), 1 << 30, np.int32)))
        with pytest.raises(ptxrun.Error, match="an earlier kernel faulted"):
            wild(np.zeros((8, 8), np.int32))
        again = ptxrun.run("{ptx}:wild", np.zeros((8, 8), np.int32), device="cpu")
        print(fault.value.status, fault.value.line, again.sum(), flush=True)"""
    here = Path(__file__).parent
    ended = subprocess.run([sys.executable, "-c", script], cwd=here, capture_output=True)
    assert ended.stdout == b"4 12 64\n", ended.stderr.decode()


def test_the_cpu_device_refuses_them() -> None:
    with pytest.raises(ptxrun.Error, match="is on gpu:0, and the kernel runs on cpu"):
        ptxrun.run("invert", up(picture()), device="cpu")


@pytest.mark.skipif(ARRAYS == "stand-in", reason="it has no streams")
def test_calls_keep_their_place_in_the_current_stream(ptx: Path) -> None:
    scale = ptxrun.Kernel(f"{ptx}:scale")
    is_torch = ARRAYS == "torch"
    with xp.cuda.stream(xp.cuda.Stream()) if is_torch else xp.cuda.Stream(non_blocking=True):
        array = up(np.zeros((2048, 4096), np.float32))
        for _ in range(3):
            for _ in range(200):
                array += 1
            array = scale(array, gain=2.0)
        assert (down(array) == 2800).all()
