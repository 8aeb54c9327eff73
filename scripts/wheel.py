"""Builds a manylinux wheel with conda-forge's tools. Usage: wheel.py PREFIX OUT

Those tools make code for an old C library. Their C++ library is newer than most systems', so the
wheel carries it under a name of its own.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PLATFORM = "manylinux_2_28_x86_64"
CUDA_CODE = "sm_80,sm_90,sm_100,sm_120,compute_80"
CXX_LIBRARY = "libstdc++-spargo.so.6"
LINKED_IN = [
    "cli11",
    "cuda-cccl_linux-64",
    "cuda-cudart-static",
    "cuda-nvvm-tools",
    "fast_float",
    "libarchive",
    "llvmdev",
    "mlir",
    "nlohmann_json",
    "libstdcxx",
]


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True)


def link_cxx_library(prefix: Path) -> Path:
    """Returns a folder in which the linker finds that library before the usual one."""
    folder = prefix / "lib" / "spargo"
    folder.mkdir(exist_ok=True)
    # With a version of their own, and none marked unique, its symbols never mix with the system's.
    (script := folder / "versions").write_text("SPARGO { global: *; };")
    (archive,) = prefix.glob("lib/gcc/*/*/libstdc++.a")
    options = f"--whole-archive,{archive},--no-whole-archive,--version-script={script}"
    options += f",-soname,{CXX_LIBRARY},--strip-all,--no-gnu-unique,--no-undefined"
    output = "-o", folder / CXX_LIBRARY
    run("clang-22", "-shared", "-fuse-ld=lld", "-pthread", f"-Wl,{options}", "-lm", "-ldl", *output)
    shutil.copy(folder / CXX_LIBRARY, folder / "libstdc++.so")
    return folder


def drop_foreign_libraries(package: Path) -> None:
    """auditwheel brings them back, under names that clash with no other package's."""
    for path in package.glob("lib/*.so*"):
        if not path.name.startswith("libspargo_"):
            path.unlink()


def add_notices(prefix: Path, package: Path, notices: Path) -> None:
    """Those of each conda package whose code is linked in or lies among the libraries."""
    bundled = {f"lib/{path.name}" for path in (package / "lib").iterdir()}
    for path in (prefix / "conda-meta").glob("*.json"):
        record = json.loads(path.read_text())
        if record["name"] in LINKED_IN or bundled.intersection(record["files"]):
            (folder := notices / record["name"]).mkdir(parents=True)
            (folder / "PACKAGE").write_text(
                f"{record['name']} {record['version']}: {record.get('license')}\n"
            )
            if (texts := Path(record["extracted_package_dir"], "info/licenses")).is_dir():
                shutil.copytree(texts, folder, dirs_exist_ok=True)
            for name in record["files"]:
                if name.startswith("share/licenses/"):
                    shutil.copy(prefix / name, folder)
    (nanobind,) = prefix.glob("lib/python3.??/site-packages/nanobind-*.dist-info/licenses")
    shutil.copytree(nanobind, notices / "nanobind")


def main() -> None:
    prefix, out = map(Path.resolve, map(Path, sys.argv[1:]))
    python = prefix / "bin/python3"
    os.environ["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
    os.environ["CMAKE_PREFIX_PATH"] = str(prefix)
    cxx = link_cxx_library(prefix)
    # The conversions of f16 come from the archive, as older systems' libgcc_s lacks them.
    flags = f"-fuse-ld=lld -Wl,--no-gnu-unique -lgcc -L{cxx} -Wl,-rpath,{cxx}"
    defines = [f"CMAKE_{kind}_LINKER_FLAGS={flags}" for kind in ("EXE", "SHARED", "MODULE")]
    options = [f"-Ccmake.define.{define}" for define in [*defines, f"SPARGO_CUDA_CODE={CUDA_CODE}"]]
    options.append("--no-build-isolation")
    run(python, "-m", "pip", "install", "--quiet", "-r", "scripts/conda/wheel-requirements.txt")
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        run(python, "-m", "pip", "wheel", ".", "--no-deps", "-w", work, *options)
        run(python, "-m", "wheel", "unpack", "-d", work / "open", *work.glob("*.whl"))
        (root,) = (work / "open").iterdir()
        add_notices(prefix, root / "spargo", next(root.glob("*.dist-info")) / "licenses")
        drop_foreign_libraries(root / "spargo")
        run(python, "-m", "wheel", "pack", "-d", work / "open", root)
        # The ranks must use the launcher's own MPI.
        repair = ["repair", "--plat", PLATFORM, "--only-plat", "--exclude", "libmpi.so.*"]
        run(python, "-m", "auditwheel", *repair, "-w", out, *(work / "open").glob("*.whl"))


if __name__ == "__main__":
    main()
