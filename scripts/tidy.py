"""Runs clang-tidy on a build's C++ and CUDA sources, but not again on those that have not changed.

Usage: tidy.py BUILD [TEXT]...  With TEXT, only on the files whose path contains one.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Unit:
    source: Path
    directory: Path
    command: list[str]

    @property
    def object(self) -> Path:
        return self.directory / self.command[self.command.index("-o") + 1]

    @property
    def stamp(self) -> Path:
        return self.object.with_suffix(".tidy")

    def is_checked(self) -> bool:
        """The object is rebuilt whenever the source, a header or a flag changes."""
        inputs = (self.object, self.source, ROOT / ".clang-tidy")
        return self.stamp.exists() and all(
            path.exists() and path.stat().st_mtime < self.stamp.stat().st_mtime for path in inputs
        )

    def clang_flags(self) -> list[str]:
        """For a CUDA source, as clang does not take nvcc's flags."""
        flags = ["-xcuda", "--cuda-host-only", "--cuda-gpu-arch=sm_80", "-std=c++20"]
        toolkit = Path(self.command[0]).resolve().parents[1]
        flags += [f"--cuda-path={toolkit}", "-isystem", str(toolkit / "include/cccl")]
        flags += ["-Wno-unknown-cuda-version"]
        for before, flag in zip(self.command, self.command[1:], strict=False):
            if before == "-isystem":
                flags += [before, flag]
            elif flag.startswith(("-D", "-I", "-isystem=")):
                flags.append(flag.replace("-isystem=", "-isystem"))
        return flags


def check(unit: Unit, build: Path) -> bool:
    options = ["--", *unit.clang_flags()] if unit.source.suffix == ".cu" else ["-p", str(build)]
    result = subprocess.run(
        [
            "clang-tidy-22",
            "--quiet",
            f"--config-file={ROOT}/.clang-tidy",
            str(unit.source),
            *options,
        ],
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    elif unit.stamp.parent.exists():
        unit.stamp.touch()
    return result.returncode == 0


def is_own(source: Path, build: Path) -> bool:
    """CMake writes a file that includes all sources of a folder."""
    others = build, ROOT / ".cache"
    return source.name.startswith("unity_in_") or not any(map(source.is_relative_to, others))


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    units = [
        Unit(Path(entry["file"]), Path(entry["directory"]), shlex.split(entry["command"]))
        for entry in json.loads((build / "compile_commands.json").read_text())
        if is_own(Path(entry["file"]), build)
        and any(text in entry["file"] for text in sys.argv[2:] or [""])
    ]
    changed = [unit for unit in units if not unit.is_checked()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(lambda unit: check(unit, build), changed)).count(False)
    print(f"clang-tidy: checked {len(changed)} of {len(units)} files, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
