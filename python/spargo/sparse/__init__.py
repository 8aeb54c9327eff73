"""SciPy's sparse arrays, on the device. The manual is docs/sparse.md."""
