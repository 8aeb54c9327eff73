#!/usr/bin/env python3
"""Checks that includes and imports point one way, as docs/architecture.md says. Needs no build."""

import ast
import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# What the files of a folder may include, besides that folder and FOR_ALL.
MAY_INCLUDE = {
    "src/support": [],
    "src/io": [],
    "src/runtime": ["io"],
    "src/stock": ["runtime", "io"],
    "src/mpi": [],
    "src/compiler": ["mlir", "llvm"],
    "src/frontend": ["compiler", "io", "mlir", "llvm"],
}
FOR_ALL = ["support", "spargo"]

# Who may include a device's headers, besides the device itself.
DEVICE_USERS = {
    "runtime/cpu": ["runtime/checked/", "stock/mgpu/host_launch."],
    "runtime/checked": [],
    "runtime/cuda": [],
}
OPENS_DEVICES = ["runtime/core/device.cpp", "runtime/core/libraries.cpp", "runtime/api/context.cpp"]

Graph = dict[str, set[str]]


def includes(path: Path) -> list[str]:
    return re.findall(r'^\s*#\s*include "([^"]+)"', path.read_text(), re.MULTILINE)


def sources(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.suffix in (".h", ".hpp", ".cpp", ".cu", ".cuh"))


def wrong_includes(root: Path) -> Iterator[str]:
    for folder, others in MAY_INCLUDE.items():
        allowed = [Path(folder).name, *others, *FOR_ALL]
        for path in sources(root / folder):
            name = path.relative_to(root / "src").as_posix()
            for header in includes(path):
                device = "/".join(header.split("/")[:2])
                if header.split("/")[0] not in allowed:
                    yield f"src/{name} includes {header}, but may use {', '.join(allowed)} alone"
                elif device in DEVICE_USERS and not name.startswith(
                    (f"{device}/", *DEVICE_USERS[device], *OPENS_DEVICES)
                ):
                    yield f"src/{name} includes {header}; reach a device through Device::kernels"
    for path in sources(root / "include"):
        for header in includes(path):
            if not header.startswith("spargo/"):
                yield f"{path.relative_to(root)} is public, but includes {header}"


def compiler_graph(root: Path) -> Graph:
    """Between the compiler's folders. A loose file and its header count as one more."""
    graph: Graph = defaultdict(set)
    for path in sources(root / "src/compiler"):
        part = path.relative_to(root / "src/compiler").parts[0].split(".")[0]
        used = (re.match(r"compiler/(\w+)", header) for header in includes(path))
        graph[part] |= {match[1] for match in used if match} - {part}
    return graph


def imports(tree: ast.AST, package: list[str]) -> Iterator[tuple[str, str]]:
    """Pairs of a module and a name from it, wherever they stand but under TYPE_CHECKING."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            module = ".".join([*base, *filter(None, [node.module])])
            yield from ((module, alias.name) for alias in node.names)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")):
            yield from imports(node, package)


def python_graph(root: Path) -> Graph:
    files = {}
    for path in sorted((root / "python/spargo").rglob("*.py*")):
        if path.suffix in (".py", ".pyi"):
            parts = path.relative_to(root / "python").with_suffix("").parts
            files[".".join(parts).removesuffix(".__init__")] = path
    graph: Graph = {}
    for name, path in files.items():
        package = list(path.parent.relative_to(root / "python").parts)
        graph[name] = {
            f"{module}.{member}" if f"{module}.{member}" in files else module
            for module, member in imports(ast.parse(path.read_text()), package)
        } & files.keys() - {name}
    return graph


def circles(what: str, graph: Graph) -> Iterator[str]:
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield f"{what} form a circle: {' -> '.join(reversed(error.args[1]))}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    faults = [
        *wrong_includes(root),
        *circles("the includes of src/compiler", compiler_graph(root)),
        *circles("the imports of python/spargo", python_graph(root)),
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
