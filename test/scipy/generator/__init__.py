"""Writes random programs, and evaluates each on dense NumPy arrays as it goes.

Every number is whole, and small enough for its type to hold it and all partial sums exactly. So no
order of evaluation can change a result, and results are compared with no tolerance.
"""
