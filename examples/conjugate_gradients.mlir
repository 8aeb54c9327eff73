// Solves A x = b for a symmetric positive definite A, until |b - A x| <= tolerance |b| or for
// `limit` steps. Returns x and the number of steps.
//
//   spargo run examples/conjugate_gradients.mlir A.mtx ones 1e-8 10000 -o x.mtx
#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32
}>
!sparse = tensor<?x?xf64, #CSR>
!vec = tensor<?xf64>

func.func private @dot(%u: !vec, %v: !vec) -> f64 {
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.dot ins(%u, %v : !vec, !vec) outs(%zero : tensor<f64>) -> tensor<f64>
  %value = tensor.extract %sum[] : tensor<f64>
  return %value : f64
}

func.func @conjugate_gradients(%a: !sparse, %b: !vec, %tolerance: f64, %limit: i32) -> (!vec, i32) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %first = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %n = tensor.dim %b, %c0 : !vec
  %zeros = tensor.splat %zero[%n] : !vec
  %bb = call @dot(%b, %b) : (!vec, !vec) -> f64
  %square = arith.mulf %tolerance, %tolerance : f64
  %goal = arith.mulf %square, %bb : f64
  %end:5 = scf.while (%x = %zeros, %r = %b, %p = %b, %rr = %bb, %step = %first)
      : (!vec, !vec, !vec, f64, i32) -> (!vec, !vec, !vec, f64, i32) {
    %far = arith.cmpf ogt, %rr, %goal : f64
    %allowed = arith.cmpi slt, %step, %limit : i32
    %go = arith.andi %far, %allowed : i1
    scf.condition(%go) %x, %r, %p, %rr, %step : !vec, !vec, !vec, f64, i32
  } do {
  ^bb0(%x: !vec, %r: !vec, %p: !vec, %rr: f64, %step: i32):
    %q = linalg.matvec ins(%a, %p : !sparse, !vec) outs(%zeros : !vec) -> !vec
    %pq = func.call @dot(%p, %q) : (!vec, !vec) -> f64
    %alpha = arith.divf %rr, %pq : f64
    %x1 = func.call @axpy(%alpha, %p, %x) : (f64, !vec, !vec) -> !vec
    %minus_alpha = arith.negf %alpha : f64
    %r1 = func.call @axpy(%minus_alpha, %q, %r) : (f64, !vec, !vec) -> !vec
    %rr1 = func.call @dot(%r1, %r1) : (!vec, !vec) -> f64
    %beta = arith.divf %rr1, %rr : f64
    %p1 = func.call @axpy(%beta, %p, %r1) : (f64, !vec, !vec) -> !vec
    %next = arith.addi %step, %one : i32
    scf.yield %x1, %r1, %p1, %rr1, %next : !vec, !vec, !vec, f64, i32
  }
  return %end#0, %end#4 : !vec, i32
}

func.func private @axpy(%a: f64, %x: !vec, %y: !vec) -> !vec {
  %sum = linalg.map ins(%x, %y : !vec, !vec) outs(%y : !vec) (%xi: f64, %yi: f64, %old: f64) {
    %scaled = arith.mulf %a, %xi : f64
    %new = arith.addf %scaled, %yi : f64
    linalg.yield %new : f64
  }
  return %sum : !vec
}
