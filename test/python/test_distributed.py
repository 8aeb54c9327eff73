"""Programs over several ranks on this machine, beside one process."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import spargo
from samples import ROOT, laplacian

TOOL = Path(spargo.__file__).parent / "bin" / "spargo"
AGREE = Path(__file__).parent / "ranks" / "agree.py"
ALGORITHMS = ["conjugate_gradients", "pagerank", "bfs"]
# Open MPI's leave to run as root and on few cores, over shared memory alone.
LEAVE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMP_NUM_THREADS": "1",
    "GLOO_SOCKET_IFNAME": "lo",
}
needs_mpi = pytest.mark.skipif(
    not (shutil.which("mpiexec") and importlib.util.find_spec("mpi4py")),
    reason="needs MPI and mpi4py",
)
needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


@pytest.fixture
def counts(device):
    return [1, 2] if device.startswith("cuda") else [1, 2, 3, 4]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("ranks")
    graph = sp.random_array((90, 90), density=0.03, rng=np.random.default_rng(0))
    scipy.io.mmwrite(made / "graph.mtx", graph)
    scipy.io.mmwrite(made / "mesh.mtx", laplacian(18), symmetry="symmetric")
    scipy.io.mmwrite(made / "large.mtx", laplacian(300), symmetry="general")
    return made


def launch(*command, fails=False, **environment):
    done = subprocess.run(
        list(map(str, command)),
        env=os.environ | LEAVE | environment,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert (done.returncode != 0) == fails, done.stdout + done.stderr
    return done.stderr if fails else done.stdout


def run(ranks, device, program, *arguments, **options):
    """With no ranks, as one plain process."""
    launcher, flag = (["mpiexec", "-n", ranks], ["--distributed"]) if ranks else ([], [])
    path = program if isinstance(program, Path) else ROOT / "examples" / f"{program}.mlir"
    return launch(
        *launcher,
        TOOL,
        "run",
        *flag,
        "--device",
        device.partition(":")[0],
        path,
        *arguments,
        **options,
    )


def mpiexec(ranks):
    return "mpiexec", "-n", ranks, sys.executable


def torchrun(ranks):
    return (
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr",
        "127.0.0.1",
        "--nproc-per-node",
        ranks,
    )


@needs_mpi
@pytest.mark.parametrize(
    ("program", "matrix", "arguments", "tolerance"),
    [
        ("conjugate_gradients", "mesh", ["random", 1e-12, 1000], 1e-9),
        ("pagerank", "graph", [0.85, 20], 1e-14),
        ("bfs", "graph", [70], 0),
        ("gcn", "graph", ["random:?x6", "random:6x5", "random:5x3"], 1e-5),
    ],
)
def test_the_command_agrees_with_one_process(
    folder, device, counts, program, matrix, arguments, tolerance
):
    results = []
    for ranks in [0, *counts]:
        run(ranks, device, program, folder / f"{matrix}.mtx", *arguments, "-o", folder / "out.mtx")
        results.append(spargo.read(folder / "out.mtx").numpy())
    assert len(np.unique(results[0])) > 3
    for result in results[1:]:
        np.testing.assert_allclose(result, results[0], rtol=0, atol=tolerance)


@needs_mpi
def test_python_under_mpiexec(folder, counts):
    for ranks in counts:
        more = ["operations", "refusals", "solvers"] if ranks in (1, min(3, counts[-1])) else []
        assert (
            launch(*mpiexec(ranks), AGREE, folder, *ALGORITHMS, "gcn", *more).count("agrees")
            == ranks
        )


@needs_torch
def test_python_under_torchrun(folder, counts):
    for ranks in counts:
        assert (
            launch(*torchrun(ranks), AGREE, folder, *ALGORITHMS, "gcn_in_pytorch").count("agrees")
            == ranks
        )


def test_one_rank_on_a_gpu_uses_nccl(folder, gpu):
    if "NCCL" not in (info := launch(TOOL, "info")) or "through the host" in info:
        pytest.skip("needs NCCL")
    assert "over NCCL" in launch(sys.executable, AGREE, folder, "conjugate_gradients")


@needs_mpi
def test_a_step_sends_ghosts_alone_and_memory_is_shared_out(folder, device, separate_memory):
    def stats(ranks, steps):
        run(
            ranks,
            device,
            "conjugate_gradients",
            folder / "large.mtx",
            "ones",
            0,
            steps,
            "--stats",
            folder / "stats.json",
            "--deterministic",
        )
        return json.loads((folder / "stats.json").read_text())

    alone, few, many = stats(0, 12), stats(4, 2), stats(4, 12)
    assert (many["halo_bytes"] - few["halo_bytes"]) / 10 == 3 * 2 * 300 * 8
    assert (many["all_reduces"] - few["all_reduces"]) / 10 == 2
    assert all(
        rank["peak_device_bytes"] < 0.35 * alone["peak_device_bytes"] for rank in many["ranks"]
    )
    assert many["leaked_bytes"] == 0


@needs_mpi
def test_every_kind_of_file_is_read_whole(folder, device, separate_memory):
    matrix = sp.csr_array(laplacian(150) @ sp.diags_array(np.arange(22_500.0) % 7 + 1))
    x = np.arange(22_500.0) % 5
    np.save(folder / "x.npy", x)
    scipy.io.mmwrite(folder / "x.mtx", x[:, None])
    sp.save_npz(folder / "a.npz", matrix)
    sp.save_npz(folder / "blocks.npz", matrix.tobsr((2, 2)), compressed=False)
    for name in "a.mtx.gz", "a.tns", "a.mtx":
        spargo.write(folder / name, matrix)
    (folder / "crlf.mtx").write_bytes(
        (folder / "a.mtx").read_bytes().replace(b"\n", b"\r\n").rstrip()
    )
    for name in "a.npz", "blocks.npz", "a.mtx.gz", "a.tns", "crlf.mtx":
        run(
            3,
            device,
            "spmv",
            folder / name,
            folder / ("x.npy" if "npz" in name else "x.mtx"),
            "-o",
            folder / "y.npy",
        )
        np.testing.assert_array_equal(np.load(folder / "y.npy"), matrix @ x, name)


@needs_mpi
def test_a_fault_on_one_rank_ends_all_and_keeps_the_old_file(folder, device, separate_memory):
    lines = (folder / "large.mtx").read_text().splitlines(keepends=True)
    (folder / "old.mtx").write_text("old")
    (folder / "bad.mtx").write_text("".join([*lines[:100_000], "7 x 1\n", *lines[100_001:]]))
    (folder / "short.mtx").write_text("".join(lines[:-1]))
    for name, more, message in [
        ("bad.mtx", [], "bad.mtx:100001: "),
        ("short.mtx", [], "entries, but the file has"),
        ("large.mtx", ["--memory-limit", "200K"], "memory"),
    ]:
        errors = run(
            3, device, "spmv", folder / name, "ones", "-o", folder / "old.mtx", *more, fails=True
        )
        assert (
            sum(message in line for line in errors.splitlines() if line.startswith("spargo: ")) == 3
        ), errors
    assert (folder / "old.mtx").read_text() == "old"


@pytest.mark.parametrize(
    "launcher", [pytest.param(mpiexec, marks=needs_mpi), pytest.param(torchrun, marks=needs_torch)]
)
def test_an_exception_on_one_rank_reaches_the_others(folder, launcher, separate_memory):
    errors = launch(*launcher(2), AGREE, folder, "rank_one_fails", fails=True)
    assert (
        "RuntimeError: " in errors and "rank 1 failed: MemoryError: no room for the halo" in errors
    )


@needs_mpi
def test_a_killed_rank_leaves_none_waiting(folder, separate_memory):
    launch(*mpiexec(2), AGREE, folder, "rank_one_is_killed", fails=True)


@needs_mpi
def test_another_mpis_launcher_is_noticed(folder, separate_memory):
    for command in [
        [TOOL, "run", "--distributed", ROOT / "examples/spmv.mlir", folder / "mesh.mtx", "ones"],
        [
            sys.executable,
            ROOT / "examples/distributed_solve.py",
            folder / "mesh.mtx",
            folder / "x.mtx",
        ],
    ]:
        assert "has started 4 processes (PMI_SIZE)" in launch(*command, fails=True, PMI_SIZE="4")
