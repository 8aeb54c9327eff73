"""Solves A x = 1 for a positive definite matrix whose rows are split among the ranks.

mpiexec -n 4 python examples/distributed_solve.py A.mtx x.mtx
"""

import sys

import spargo
from spargo import distributed
from spargo.sparse.linalg import cg, jacobi

A = distributed.read(sys.argv[1])
b = spargo.ones(A.shape[0])
x, info = cg(A, b, rtol=1e-8, M=jacobi(A))
residual = spargo.norm(b - A @ x) / spargo.norm(b)
distributed.write(sys.argv[2], x)
if distributed.rank() == 0:
    print(f"info {info}, residual {residual:.1e}, on {distributed.size()} ranks")
