"""Writes the sample files in this folder with NumPy, SciPy and tarfile, as users would."""

import io
import os
import tarfile

import numpy as np
import scipy.io
import scipy.sparse as sp

os.chdir(os.path.dirname(os.path.abspath(__file__)))
matrix = np.array([[1.0, 2, 0, 0], [3, 4, 0, 5]])

np.save("fortran_big_endian.npy", np.asfortranarray(np.arange(12).reshape(2, 3, 2), dtype=">f4"))
np.save("complex_big_endian.npy", np.array([1 + 2j], dtype=">c16"))
np.save("unsigned.npy", np.array([0, 255], dtype=np.uint8))
np.save("strings.npy", np.array(["a"]))
np.savez("dense.npz", weights=matrix)
np.savez("two_arrays.npz", matrix, matrix)
for name in ("csr", "csc", "coo", "dia"):
    sp.save_npz(name, sp.csr_array(matrix).asformat(name), compressed=name == "csc")
sp.save_npz("bsr", sp.bsr_array(matrix, blocksize=(1, 2)), compressed=False)

with tarfile.open("tiny.tar.gz", "w:gz") as archive:
    for name, array in (("tiny_b", np.ones((2, 1))), ("tiny", sp.coo_array(matrix))):
        text = io.BytesIO()
        scipy.io.mmwrite(text, array)
        member = tarfile.TarInfo(f"tiny/{name}.mtx")
        member.size = text.tell()
        archive.addfile(member, io.BytesIO(text.getvalue()))
