#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<?x?xf32, #CSR>
!m = tensor<?x?xf32>
!v = tensor<?xf32>

// DEFINE: %{run} = spargo run %s --device cpu --entry

// RUN: %{run} axpy 2 ones:2x3 ones -1.5 | FileCheck %s --check-prefix=INFERRED
// INFERRED: result 1: 2xf32 = [4.5, 4.5]
// RUN: %{run} axpy 1 'ones:?x2' ones zeros:9 | FileCheck %s --check-prefix=PARTLY
// PARTLY: result 1: 9xf32 = [2, 2, 2, 2, 2, 2, 2, 2, ...]
// RUN: %{fails} 1 %{run} axpy 1 ones ones:3 ones | FileCheck %s --check-prefix=OPEN
// OPEN: argument 2 (sparse ?x?xf32): the size of dimension 0 does not follow from the other arguments; give a shape, as in ones:32x3
// RUN: %{fails} 1 %{run} axpy 1 ones:3 ones ones | FileCheck %s --check-prefix=RANK
// RANK: argument 2 (sparse ?x?xf32): expected 2 sizes, but 'ones:3' has 1
// RUN: %{fails} 1 %{run} axpy 1 | FileCheck %s --check-prefix=COUNT
// COUNT: axpy(f32, sparse ?x?xf32, ?xf32, ?xf32) takes 4 arguments, but was given 1
// RUN: %{fails} 1 %{run} axpy 1 %t.absent.mtx ones ones | FileCheck %s --check-prefix=ABSENT
// ABSENT: argument 2 (sparse ?x?xf32): {{.*}}absent.mtx
// RUN: %{fails} 1 %{run} axpy -o %t.1.npy -o %t.2.npy | FileCheck %s --check-prefix=OUTPUTS
// OUTPUTS: axpy has 1 result, but -o names 2
func.func @axpy(%alpha: f32, %a: !s, %x: !v, %y: !v) -> !v {
  %r = spargo.spmv ins(%a, %x : !s, !v) outs(%y : !v) alpha(%alpha : f32)
  return %r : !v
}

// RUN: %{run} numbers -128 1.5,-2 true | FileCheck %s --check-prefix=NUMBERS
// NUMBERS: result 1: i8 = -128
// NUMBERS: result 2: complex<f32> = (1.5, -2)
// NUMBERS: result 3: i1 = 1
// RUN: %{fails} 1 %{run} numbers 128 0 0 | FileCheck %s --check-prefix=RANGE
// RANGE: argument 1 (i8): 128 does not fit in i8
// RUN: %{fails} 1 %{run} numbers 0 1e40 0 | FileCheck %s --check-prefix=HUGE
// HUGE: 1e40 does not fit in complex<f32>
// RUN: %{run} numbers -- ONES -inf,-.5 TRUE | FileCheck %s --check-prefix=SPELT
// RUN: %{run} numbers ONES -- -inf,-.5 TRUE | FileCheck %s --check-prefix=SPELT
// SPELT: complex<f32> = (-inf, -0.5)
func.func @numbers(%a: i8, %b: complex<f32>, %c: i1) -> (i8, complex<f32>, i1) {
  return %a, %b, %c : i8, complex<f32>, i1
}

// A seed repeats, another differs, and written results read back as they were.
// RUN: %{run} same random:9x40 random:5 --seed 7 > %t.seven
// RUN: %{run} same random:9x40 random:5 --seed 8 | not diff - %t.seven
// RUN: %{run} same random:9x40 random:5 --seed 7 -o %t.mtx -o %t.npy | count 0
// RUN: %{run} same %t.mtx %t.npy | diff - %t.seven
func.func @same(%a: !s, %x: !v) -> (!s, !v) {
  return %a, %x : !s, !v
}
