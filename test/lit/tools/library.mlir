// RUN: rm -rf %t && mkdir %t && cd %t && spargo compile %s -o libmy-k.so
// RUN: FileCheck %s --input-file my-k.h
// RUN: llvm-readelf --needed-libs libmy-k.so | FileCheck %s --check-prefix=NEEDS --implicit-check-not=compiler --implicit-check-not=LLVM
// NEEDS: libspargo_runtime.so
// RUN: llvm-nm --dynamic --defined-only --just-symbol-name libmy-k.so | FileCheck %s --check-prefix=SHOWS --implicit-check-not=spargo
// SHOWS: my_k_halve
// SHOWS: my_k_round
// RUN: python3 -c "import ctypes; ctypes.CDLL('./libmy-k.so')"

// Signs in a name mean nothing to the linker or in the header.
// RUN: spargo compile %s -o './lib-a,$(b) "c".so' && grep 'SpargoStatus _a___b___c__halve(' './-a,$(b) "c".h'
// RUN: llvm-readelf --dynamic ./lib-a*.so | grep -F '[lib-a,$(b) "c".so]'

// A version may follow the name, and options the C compiler.
// RUN: env CC='cc -O2' spargo compile %s -o libv.so.1.2 && llvm-readelf --dynamic libv.so.1.2 | grep -F '[libv.so.1.2]'
// RUN: grep v_halve v.h

// What the user wrote is never overwritten.
// RUN: echo 'int mine;' > mine.h && cp %s own.mlir
// RUN: (%{fails} 1 spargo compile %s -o libmine.so; \
// RUN:  %{fails} 1 spargo compile own.mlir -o ./own.mlir; \
// RUN:  %{fails} 1 spargo compile %s -o k.o) | FileCheck %s --check-prefix=KEPT
// RUN: grep 'int mine' mine.h && cmp %s own.mlir
// KEPT: mine.h was not written by Spargo and would be lost
// KEPT: -o names the program itself
// KEPT: cannot make k.o: name a shared library

// A failure leaves the old files as they were.
// RUN: cp libmy-k.so old.so && cp my-k.h old.h
// RUN: (%{fails} 1 spargo compile %s -o libmy-k.so --cpu abacus; \
// RUN:  %{fails} 1 env CC=false spargo compile %s --entry round -o libmy-k.so; \
// RUN:  %{fails} 1 env CC=no-such-cc spargo compile %s -o libmy-k.so; \
// RUN:  %{fails} 1 spargo compile %{programs}/gpu/gpu_launch.mlir -o libmy-k.so) | FileCheck %s --check-prefix=BAD
// RUN: cmp libmy-k.so old.so && cmp my-k.h old.h
// BAD: unknown processor 'abacus'
// BAD: false could not link the library
// BAD: there is no 'no-such-cc'; install one or set CC
// BAD: has ops of the gpu dialect, which only `spargo run` takes

// CHECK: /// argument1: ?xf16
// CHECK: SpargoStatus my_k_halve(SpargoContext* context, const SpargoTensor* argument1, SpargoTensor** result1);
func.func @halve(%x: tensor<?xf16>) -> tensor<?xf16> {
  %half = arith.constant 0.5 : f16
  %y = linalg.map ins(%x : tensor<?xf16>) outs(%x : tensor<?xf16>) (%in: f16, %old: f16) {
    %new = arith.mulf %in, %half : f16
    linalg.yield %new : f16
  }
  return %y : tensor<?xf16>
}

// CHECK: SpargoStatus my_k_round(SpargoContext* context, float argument1, bool argument2, void* result1, bool* result2);
func.func @round(%x: f32, %flag: i1) -> (bf16, i1) {
  %y = arith.truncf %x : f32 to bf16
  return %y, %flag : bf16, i1
}
