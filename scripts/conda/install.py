"""Installs the conda-forge packages that some files list. Usage: install.py PREFIX FILE...

A package after a + comes without those that it needs. That spares MLIR's shared libraries, which
only the tests of stock MLIR use.
"""

import asyncio
import re
import sys
from pathlib import Path

import rattler

CHANNELS = ["conda-forge"]


async def install(prefix: Path, specs: list[str]) -> None:
    gateway = rattler.Gateway()
    whole = [spec for spec in specs if not spec.startswith("+")]
    alone = [spec[1:] for spec in specs if spec.startswith("+") and spec[1:] not in whole]
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(CHANNELS, whole, gateway=gateway, virtual_packages=system)
    for spec in alone:
        (builds,) = await gateway.query(CHANNELS, ["linux-64"], [spec], recursive=False)
        records.append(max(builds, key=lambda build: build.build_number))
    await rattler.install(records, prefix.resolve(), show_progress=sys.stderr.isatty())
    # CMake wants every library of MLIR's to exist, even those that nothing links.
    for listing in prefix.glob("lib/cmake/mlir/MLIRTargets-*.cmake"):
        for name in re.findall(r'IMPORT_PREFIX}/(lib/[^"/]+[.]so[^"]*)"', listing.read_text()):
            if not (prefix / name).exists():
                (prefix / name).touch()


lists = [Path(name).read_text().splitlines() for name in sys.argv[2:]]
asyncio.run(install(Path(sys.argv[1]), [spec for specs in lists for spec in specs]))
