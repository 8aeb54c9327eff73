// Generic ops with loops in their bodies, with no terms, and inside another op's body.
!mat = tensor<3x3xf64>
!vec = tensor<3xf64>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>
#rows = {indexing_maps = [#ij, #i], iterator_types = ["parallel", "reduction"]}

func.func private @show(%t: !vec) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f64
  %all = vector.transfer_read %t[%c0], %pad : !vec, vector<3xf64>
  vector.print %all : vector<3xf64>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %ten = arith.constant 10.0 : f64
  %x = arith.constant dense<[1.0, 2.0, 3.0]> : !vec
  %m = arith.constant dense<[[1.0, 0.0, 2.0], [0.0, 0.0, -3.0], [4.0, 5.0, 0.0]]> : !mat

  %fourth_powers = linalg.map ins(%x : !vec) outs(%x : !vec) (%e: f64, %old: f64) {
    %power = scf.for %k = %c0 to %c3 step %c1 iter_args(%so_far = %e) -> f64 {
      %more = arith.mulf %so_far, %e : f64
      scf.yield %more : f64
    }
    linalg.yield %power : f64
  }
  call @show(%fourth_powers) : (!vec) -> ()

  %doubled_past_ten = linalg.map ins(%x : !vec) outs(%x : !vec) (%e: f64, %old: f64) {
    %last = scf.while (%now = %e) : (f64) -> f64 {
      %small = arith.cmpf olt, %now, %ten : f64
      scf.condition(%small) %now : f64
    } do {
    ^bb0(%now: f64):
      %twice = arith.addf %now, %now : f64
      scf.yield %twice : f64
    }
    linalg.yield %last : f64
  }
  call @show(%doubled_past_ten) : (!vec) -> ()

  // The body never runs, so the result is x although the body does not read it.
  %none = tensor.empty() : tensor<3x0xf64>
  %kept = linalg.generic #rows ins(%none : tensor<3x0xf64>) outs(%x : !vec) {
  ^bb0(%e: f64, %old: f64):
    linalg.yield %e : f64
  } -> !vec
  call @show(%kept) : (!vec) -> ()

  // Element i is x(i) plus x(i) times the sum of row i.
  %generated = tensor.generate {
  ^bb0(%row: index):
    %scale = tensor.extract %x[%row] : !vec
    %sums = linalg.generic #rows ins(%m : !mat) outs(%x : !vec) {
    ^bb0(%e: f64, %sum: f64):
      %scaled = arith.mulf %e, %scale : f64
      %more = arith.addf %sum, %scaled : f64
      linalg.yield %more : f64
    } -> !vec
    %own = tensor.extract %sums[%row] : !vec
    tensor.yield %own : f64
  } : !vec
  call @show(%generated) : (!vec) -> ()
  call @show(%x) : (!vec) -> ()
  return
}
