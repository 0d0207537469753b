"""Packs what make builds: the package, and the command as `make install` lays it out.

PTXRUN_BUILD names a folder in which `make all python` has run, to pack that and build nothing.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build import build

ROOT = Path(__file__).parent.resolve()
WORK = Path("build/wheel")


def gather_headers() -> dict[str, str]:
    """NVIDIA's wheels, which pip has fetched for the build, as one toolkit."""
    toolkit = ROOT / WORK / "toolkit"
    for folder in sys.path:
        for part in ("cuda_runtime", "cuda_nvrtc", "cuda_nvcc"):
            headers = Path(folder, "nvidia", part, "include")
            if headers.is_dir():
                shutil.copytree(headers, toolkit / "include", dirs_exist_ok=True)
    return {"CUDA_HOME": str(toolkit)} if (toolkit / "include/nvrtc.h").exists() else {}


def make() -> Path:
    if built := os.environ.get("PTXRUN_BUILD"):
        return Path(built)
    environment = os.environ | gather_headers()
    subprocess.run(["scripts/deps.sh", "fetch", "png"], check=True)
    # These make PNG fast, and add JPEG and TIFF. The build does without what cannot be had.
    for optional in ("isal", "jpeg", "tiff"):
        subprocess.run(["scripts/deps.sh", "fetch", optional], check=False)
    settings = [f"BUILD={WORK}/make", f"PYTHON={sys.executable}", "CFLAGS=-O2"]
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    subprocess.run(["make", jobs, *settings, "all", "python"], check=True, env=environment)
    return WORK / "make"


class Build(build):
    def run(self) -> None:
        built, stage = make(), Path(self.build_base, "stage")
        for old in (stage, Path(self.build_lib)):
            shutil.rmtree(old, ignore_errors=True)
        shutil.copytree(
            built / "python/ptxrun",
            Path(self.build_lib, "ptxrun"),
            ignore=shutil.ignore_patterns("__pycache__"),
        )
        where = {"DESTDIR": "", "PREFIX": str(stage.resolve()), "NO_NVRTC": "1"}
        subprocess.run(["scripts/install.sh", "install", built], check=True, env=os.environ | where)
        # The command itself goes on the path: a script would add Python's start to every run.
        self.distribution.data_files = [
            (str(file.parent.relative_to(stage)), [os.path.relpath(file)])
            for pattern in ("bin/*", "lib/ptxrun/**/*.so*", "share/**/*")
            for file in sorted(stage.glob(pattern))
            if file.is_file()
        ]


class Binary(Distribution):
    def has_ext_modules(self) -> bool:
        return True

    def has_data_files(self) -> bool:
        return True


(ROOT / WORK).mkdir(parents=True, exist_ok=True)
setup(
    version=re.findall(r'PTXRUN_VERSION "(.*)"', (ROOT / "src/cli/cli.h").read_text())[0],
    distclass=Binary,
    cmdclass={"build": Build},
    packages=[],
    ext_modules=[],
    data_files=[],
    options={"build": {"build_base": str(WORK)}, "egg_info": {"egg_base": str(WORK)}},
)
