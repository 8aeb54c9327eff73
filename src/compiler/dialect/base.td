#ifndef SPARGO_BASE_TD
#define SPARGO_BASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Spargo_Dialect : Dialect {
  let name = "spargo";
  let cppNamespace = "::spargo::compiler";
  let summary = "Sparse products and the other work of Spargo's runtime, on tensors";
  let description = [{
    An op says what to compute. Where its tensors live, and which kernel, plan and workspace it
    uses, is the runtime's business.
  }];
  let hasCanonicalizer = 1;
  let dependentDialects = ["::mlir::sparse_tensor::SparseTensorDialect"];
}

class Spargo_Op<string mnemonic, list<Trait> traits = []> : Op<Spargo_Dialect, mnemonic, traits>;

def Spargo_IsSparse : CPred<"::mlir::sparse_tensor::getSparseTensorEncoding($_self)">;

class Spargo_Shaped<int rank, Pred storage, string summary>
    : Type<And<[AnyRankedTensor.predicate, HasAnyRankOfPred<[rank]>, storage]>, summary,
           "::mlir::RankedTensorType">;

def Spargo_DenseVector : Spargo_Shaped<1, Neg<Spargo_IsSparse>, "a dense vector">;
def Spargo_DenseMatrix : Spargo_Shaped<2, Neg<Spargo_IsSparse>, "a dense matrix">;
def Spargo_SparseMatrix : Spargo_Shaped<2, Spargo_IsSparse, "a sparse matrix">;
def Spargo_Matrix : Spargo_Shaped<2, TruePred, "a matrix">;
def Spargo_Number : AnyTypeOf<[AnySignlessInteger, AnyFloat, AnyComplex], "a number">;

// The numbers of these cases are those of the runtime's enums.
let cppNamespace = "::spargo::compiler" in {
def Spargo_Sampling : I32EnumAttr<"SamplingKind", "how a mask's values take part", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Scale", 1, "scale">]>;

def Spargo_Pruning : I32EnumAttr<"PruningKind", "what to do with data that is not 2:4", [
  I32EnumAttrCase<"None", 0, "none">,
  I32EnumAttrCase<"Prune", 1, "prune">,
  I32EnumAttrCase<"PruneAndCheck", 2, "prune_and_check">]>;

def Spargo_Weighting : I32EnumAttr<"WeightingKind", "the weight of a score s", [
  I32EnumAttrCase<"Score", 0, "score">,               // s
  I32EnumAttrCase<"Exponential", 1, "exponential">,   // exp(s)
  I32EnumAttrCase<"Softmax", 2, "softmax">]>;         // exp(s - the row's largest score)

def Spargo_Fold : I32EnumAttr<"FoldKind", "how two values become one", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Mul", 1, "mul">,
  I32EnumAttrCase<"Min", 2, "min">,
  I32EnumAttrCase<"Max", 3, "max">,
  I32EnumAttrCase<"Last", 4, "last">,
  I32EnumAttrCase<"MinNumber", 5, "min_number">,  // These two pass over a NaN.
  I32EnumAttrCase<"MaxNumber", 6, "max_number">,
  I32EnumAttrCase<"And", 7, "and">,               // These three are for integers.
  I32EnumAttrCase<"Or", 8, "or">,
  I32EnumAttrCase<"Xor", 9, "xor">]>;

def Spargo_Algorithm : I32EnumAttr<"AlgorithmKind", "a SpGEMM algorithm of cuSPARSE", [
  I32EnumAttrCase<"Alg1", 1, "alg1">,
  I32EnumAttrCase<"Alg2", 2, "alg2">,
  I32EnumAttrCase<"Alg3", 3, "alg3">]>;
}

#endif
