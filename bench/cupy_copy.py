"""The copy as people write it today, with CuPy and OpenCV. Usage: cupy_copy.py IN OUT [THREADS]"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cupy
import cv2
from cupy.cuda import runtime, texture

KERNEL = cupy.RawKernel(
    """extern "C" __global__ void copy(cudaTextureObject_t in, uchar4 *out, int count) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < count) out[i] = tex1Dfetch<uchar4>(in, i);
    }""",
    "copy",
)


def copy(source: Path, target: Path) -> None:
    pixels = cupy.asarray(cv2.imread(str(source), cv2.IMREAD_UNCHANGED))
    result = cupy.empty_like(pixels)
    channels = texture.ChannelFormatDescriptor(8, 8, 8, 8, runtime.cudaChannelFormatKindUnsigned)
    memory = texture.ResourceDescriptor(
        runtime.cudaResourceTypeLinear, arr=pixels, chDesc=channels, sizeInBytes=pixels.nbytes
    )
    sampler = texture.TextureDescriptor(readMode=runtime.cudaReadModeElementType)
    handle = texture.TextureObject(memory, sampler)
    count = pixels.size // 4
    KERNEL(((count + 255) // 256,), (256,), (handle, result, cupy.int32(count)))
    if not cv2.imwrite(str(target), result.get()):
        raise OSError(f"cannot write {target}")


def main() -> None:
    source, target = Path(sys.argv[1]), Path(sys.argv[2])
    if not source.is_dir():
        copy(source, target)
        return
    target.mkdir(exist_ok=True)
    with ThreadPoolExecutor(int(sys.argv[3])) as pool:
        list(pool.map(lambda file: copy(file, target / file.name), sorted(source.glob("*.png"))))


if __name__ == "__main__":
    main()
