// RUN: spargo compile %s --emit=input 2> %t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNING --implicit-check-not=warning < %t.err
// RUN: spargo-opt %s 2> /dev/null | FileCheck %s

// WARNING: old_spelling.mlir:[[#@LINE+2]]:8: warning: {{.*}} today it is #sparse_tensor.encoding<{ map = (i, j) -> (j : dense, i : compressed), posWidth = 32 }>
// CHECK-DAG: (d0, d1) -> (d1 : dense, d0 : compressed), posWidth = 32
#CSC = #sparse_tensor.encoding<{
  lvlTypes = [ "dense", "compressed" ],  // A comment, with a > in it.
  dimToLvl = affine_map<(i, j) -> (j, i)>,
  posWidth = 32
}>

// CHECK-DAG: (d0 : compressed(nonunique), d1 : singleton) }
#COO = #sparse_tensor.encoding<{ lvlTypes = [ "compressed-nu", "singleton" ] }>

// CHECK-DAG: (d0 : compressed(nonunique, nonordered), d1 : singleton(nonordered)) }
#Unordered = #sparse_tensor.encoding<{ lvlTypes = [ "compressed_nu_no", "singleton_no" ] }>

// CHECK-DAG: (d0 floordiv 2 : dense, d1 floordiv 3 : compressed, d0 mod 2 : dense, d1 mod 3 : dense), crdWidth = 16
#blocks = affine_map<(i, j) -> (i floordiv 2, j floordiv 3, i mod 2, j mod 3)>
#BSR = #sparse_tensor.encoding<{ dimLevelType = ["dense", "compressed", "dense", "dense"], dimToLvl = #blocks, indexBitWidth = 16 }>

// CHECK-DAG: (d0 : dense, d1 floordiv 4 : dense, d1 mod 4 : structured[2, 4])
#TwoOfFour = #sparse_tensor.encoding<{ lvlTypes = [ "dense", "compressed24" ] }>

func.func private @all(tensor<?x?xf32, #CSC>, tensor<?x?xf32, #COO>, tensor<?x?xf32, #Unordered>,
                       tensor<?x?xf32, #BSR>, tensor<?x?xf16, #TwoOfFour>)
