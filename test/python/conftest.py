"""The tests run on the device that --device names, with a cache folder of their own."""

import os

import numpy as np
import pytest
import spargo


def pytest_addoption(parser):
    parser.addoption("--device", default="checked", help="cpu, checked or cuda")


@pytest.fixture(scope="session", autouse=True)
def device(request, tmp_path_factory):
    os.environ["SPARGO_DEVICE"] = request.config.getoption("--device")
    os.environ["SPARGO_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    return spargo.asarray(0.0).device


@pytest.fixture(autouse=True)
def late_faults_fail_their_own_test(device):
    yield
    spargo.synchronize()


@pytest.fixture
def rng():
    return np.random.default_rng(2026)


@pytest.fixture
def gpu(device):
    if not device.startswith("cuda"):
        pytest.skip("needs --device cuda")


@pytest.fixture
def torch_on_the_device(device):
    """Seeds PyTorch, and has it make its tensors where Spargo's are."""
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    with torch.device(device if device.startswith("cuda") else "cpu"):
        yield


@pytest.fixture
def separate_memory(device):
    if device == "cpu":
        pytest.skip("the CPU makes no transfers")
