// RUN: not spargo run %s ones:3 ones:4 --device checked 2>&1 | FileCheck %s --check-prefix=SIZES
// RUN: spargo run %s ones:3 ones:3 --device checked --profile 2>&1 | FileCheck %s --check-prefix=PROFILE

!v = tensor<?xf32>

func.func @main(%x: !v, %y: !v) -> !v {
  // The two ops become one kernel, and the error still has the line of the first.
  // SIZES: running.mlir:[[@LINE+1]]:{{.*}}input 1{{.*}}3{{.*}}input 2{{.*}}4
  %sum = linalg.add ins(%x, %y : !v, !v) outs(%x : !v) -> !v
  // PROFILE-DAG: ms share calls op location
  // PROFILE-DAG: 1 spargo.launch {{.*}}running.mlir:[[@LINE+2]]
  // PROFILE-DAG: result 1: 3xf32 = [4, 4, 4]
  %square = linalg.mul ins(%sum, %sum : !v, !v) outs(%sum : !v) -> !v
  return %square : !v
}
