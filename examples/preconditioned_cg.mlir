// Solves A x = b for a symmetric positive definite A, by conjugate gradients with the incomplete
// Cholesky factor L of A. Stops when |b - A x| <= tolerance |b|, or after `limit` steps. Returns x,
// the number of steps, and |b - A x| / |b| as it truly is.
//
//   spargo run examples/preconditioned_cg.mlir A.mtx ones 1e-8 10000 -o x.mtx
#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32
}>
!sparse = tensor<?x?xf64, #CSR>
!vec = tensor<?xf64>

func.func @preconditioned_cg(%a: !sparse, %b: !vec, %tolerance: f64, %limit: i32)
    -> (!vec, i32, f64) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %unit = arith.constant 1.0 : f64
  %first = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %n = tensor.dim %b, %c0 : !vec
  %zeros = tensor.splat %zero[%n] : !vec
  %l = spargo.ic0 %a : (!sparse) -> !sparse
  %bb = call @dot(%b, %b) : (!vec, !vec) -> f64
  %square = arith.mulf %tolerance, %tolerance : f64
  %goal = arith.mulf %square, %bb : f64
  %end:5 = scf.while (%x = %zeros, %r = %b, %p = %zeros, %rz = %unit, %rr = %bb, %step = %first)
      : (!vec, !vec, !vec, f64, f64, i32) -> (!vec, !vec, !vec, f64, i32) {
    %far = arith.cmpf ogt, %rr, %goal : f64
    %allowed = arith.cmpi slt, %step, %limit : i32
    %go = arith.andi %far, %allowed : i1
    scf.condition(%go) %x, %r, %p, %rz, %step : !vec, !vec, !vec, f64, i32
  } do {
  ^bb0(%x: !vec, %r: !vec, %p: !vec, %rz: f64, %step: i32):
    %y = spargo.triangular_solve %l, %r : (!sparse, !vec) -> !vec
    %z = spargo.triangular_solve %l, %y {transpose} : (!sparse, !vec) -> !vec
    %rz1 = func.call @dot(%r, %z) : (!vec, !vec) -> f64
    %beta = arith.divf %rz1, %rz : f64
    %p1 = func.call @axpy(%beta, %p, %z) : (f64, !vec, !vec) -> !vec
    %q = linalg.matvec ins(%a, %p1 : !sparse, !vec) outs(%zeros : !vec) -> !vec
    %pq = func.call @dot(%p1, %q) : (!vec, !vec) -> f64
    %alpha = arith.divf %rz1, %pq : f64
    %x1 = func.call @axpy(%alpha, %p1, %x) : (f64, !vec, !vec) -> !vec
    %minus_alpha = arith.negf %alpha : f64
    %r1 = func.call @axpy(%minus_alpha, %q, %r) : (f64, !vec, !vec) -> !vec
    %rr1 = func.call @dot(%r1, %r1) : (!vec, !vec) -> f64
    %next = arith.addi %step, %one : i32
    scf.yield %x1, %r1, %p1, %rz1, %rr1, %next : !vec, !vec, !vec, f64, f64, i32
  }
  %ax = linalg.matvec ins(%a, %end#0 : !sparse, !vec) outs(%zeros : !vec) -> !vec
  %minus = arith.negf %unit : f64
  %left = call @axpy(%minus, %ax, %b) : (f64, !vec, !vec) -> !vec
  %ll = call @dot(%left, %left) : (!vec, !vec) -> f64
  %is_zero = arith.cmpf oeq, %bb, %zero : f64
  %size = arith.select %is_zero, %unit, %bb : f64
  %share = arith.divf %ll, %size : f64
  %residual = math.sqrt %share : f64
  return %end#0, %end#4, %residual : !vec, i32, f64
}

func.func private @dot(%u: !vec, %v: !vec) -> f64 {
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.dot ins(%u, %v : !vec, !vec) outs(%zero : tensor<f64>) -> tensor<f64>
  %value = tensor.extract %sum[] : tensor<f64>
  return %value : f64
}

func.func private @axpy(%a: f64, %x: !vec, %y: !vec) -> !vec {
  %sum = linalg.map ins(%x, %y : !vec, !vec) outs(%y : !vec) (%xi: f64, %yi: f64, %old: f64) {
    %scaled = arith.mulf %a, %xi : f64
    %new = arith.addf %scaled, %yi : f64
    linalg.yield %new : f64
  }
  return %sum : !vec
}
