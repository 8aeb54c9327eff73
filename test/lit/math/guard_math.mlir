// RUN: spargo run %s --device cpu -- 1e20 4 -0.0 | FileCheck %s

// MLIR's folders would give 1, 4 and -0.
// CHECK: result 1: {{.*}} 0{{$}}
// CHECK: result 2: {{.*}} -2.283
// CHECK: result 3: {{.*}} 0{{$}}
func.func @main(%huge: f64, %angle: f64, %minus_zero: f64) -> (f64, f64, f64) {
  %zero = complex.constant [0.0, 0.0] : complex<f64>
  %one = complex.constant [1.0, 0.0] : complex<f64>
  %b = complex.create %huge, %huge : complex<f64>
  %less = complex.sub %one, %b : complex<f64>
  %back = complex.add %less, %b : complex<f64>
  %first = complex.re %back : complex<f64>

  %z = complex.create %angle, %angle : complex<f64>
  %power = complex.exp %z : complex<f64>
  %wrapped = complex.log %power : complex<f64>
  %second = complex.im %wrapped : complex<f64>

  %below = complex.create %angle, %minus_zero : complex<f64>
  %above = complex.add %below, %zero : complex<f64>
  %third = complex.im %above : complex<f64>
  return %first, %second, %third : f64, f64, f64
}
