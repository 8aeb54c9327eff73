// RUN: spargo run %s --device cpu | FileCheck %s

// test/scipy/math_functions.py has the scalars. These are the vectors, and the powers of integers.
func.func private @opaque(%x: vector<2x2xf32>) -> vector<2x2xf32> attributes {no_inline} {
  return %x : vector<2x2xf32>
}

func.func @main() {
  %literal = arith.constant dense<[[1.0e-10, -1.0e-20], [2.0, -3.0]]> : vector<2x2xf32>
  %x = call @opaque(%literal) : (vector<2x2xf32>) -> vector<2x2xf32>
  // CHECK: ( ( 1e-10, -1e-20 ), ( 6.38906, -0.950213 ) )
  %grown = math.expm1 %x : vector<2x2xf32>
  vector.print %grown : vector<2x2xf32>
  // CHECK: ( ( 1.00044e-10, -1.00056e-20 ), ( 1.10156, {{-?}}nan ) )
  %narrow = arith.truncf %x : vector<2x2xf32> to vector<2x2xbf16>
  %shrunk = math.log1p %narrow : vector<2x2xbf16>
  %shown = arith.extf %shrunk : vector<2x2xbf16> to vector<2x2xf32>
  vector.print %shown : vector<2x2xf32>
  // CHECK: ( ( 1, 0 ), ( 0, -2187 ) )
  %bases = arith.fptosi %x : vector<2x2xf32> to vector<2x2xi32>
  %exponents = arith.constant dense<[[0, 5], [-1, 7]]> : vector<2x2xi32>
  %powers = math.ipowi %bases, %exponents : vector<2x2xi32>
  vector.print %powers : vector<2x2xi32>
  return
}
