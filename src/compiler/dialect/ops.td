// Every op of the dialect.

include "compiler/dialect/dense_ops.td"
include "compiler/dialect/distributed_ops.td"
include "compiler/dialect/edge_ops.td"
include "compiler/dialect/host_ops.td"
include "compiler/dialect/kernel_ops.td"
include "compiler/dialect/product_ops.td"
include "compiler/dialect/solve_ops.td"
include "compiler/dialect/storage_ops.td"
include "compiler/dialect/structure_ops.td"
