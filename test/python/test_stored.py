"""What users have stored must open in every later release. Version 0.1 wrote the folder stored/."""

import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest
import spargo

STORED = Path(__file__).parent / "stored"
PICKLES = sorted(STORED.glob("*.*.pickle"))
MATRIX = np.array([[1, 0, 2, 0], [0, 0, 0, 0], [0, 3, 0, 4], [5, 0, 0, 0]])
# As docs/files.md gives it.
VERSION_2 = {
    "version": 2,
    "dtype": "float32",
    "shape": (2, 2),
    "format": "csr",
    "arrays": [np.int32([0, 1, 3]), np.int32([0, 0, 1]), np.float32([1, 2, 3])],
    "device": "cpu",
}


def test_the_samples_are_there():
    assert len(PICKLES) == 19


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: path.stem)
def test_an_old_pickle_opens_and_is_stored_anew(path):
    format, dtype, _ = path.name.split(".")
    expected = MATRIX.reshape(2, 2, 4) if format == "csf" else MATRIX
    old = pickle.loads(path.read_bytes())
    for tensor in (old, pickle.loads(pickle.dumps(old))):
        np.testing.assert_array_equal(
            tensor.numpy(), expected != 0 if dtype == "bool" else expected
        )
        assert tensor.format.replace(":", "-").replace("/", "-") == format
        assert tensor.dtype == (spargo.bfloat16 if dtype == "bfloat16" else np.dtype(dtype))


@pytest.mark.parametrize("extension", ["mtx", "npy", "npz", "tns"])
def test_an_old_file_opens(extension):
    np.testing.assert_array_equal(spargo.read(STORED / f"written.{extension}").numpy(), MATRIX)


def test_an_old_checkpoint_opens():
    torch = pytest.importorskip("torch")
    from spargo.torch import Linear24

    layer = Linear24(torch.nn.Linear(8, 2))
    layer.load_state_dict(torch.load(STORED / "linear24.pt"))
    assert layer(torch.ones(1, 8)).tolist() == [[19, 51]]


def test_a_pickle_from_a_gpu_opens_without_that_gpu(device):
    old = pickle.loads((STORED / "on-a-gpu.pickle").read_bytes())
    new = spargo.restore_tensor({**VERSION_2, "device": "cuda:99"})
    assert new.device == device
    assert old.numpy().tolist() == new.numpy().tolist() == [[1, 0], [2, 3]]


def test_a_pickle_holds_the_documented_form_under_a_public_name():
    tensor = spargo.restore_tensor(VERSION_2)
    np.testing.assert_equal(tensor.__reduce__()[1][0], VERSION_2)
    words = [word for _, word, _ in pickletools.genops(pickle.dumps(tensor, protocol=2))]
    assert [word for word in words if "spargo" in str(word)] == ["spargo restore_tensor"]


def test_a_pickle_of_a_newer_version_is_refused():
    with pytest.raises(ValueError, match="format version 3, .* upgrade Spargo"):
        spargo.restore_tensor({"version": 3})
