include "mlir/Pass/PassBase.td"

class SpargoPass<string name> : Pass<"spargo-" # name, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::complex::ComplexDialect", "::mlir::func::FuncDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect", "::spargo::compiler::SpargoDialect",
  ];
}

def SelectEntry : SpargoPass<"select-entry"> {
  let summary = "Leaves one function public, so that what it does not call is never compiled";
  let options = [Option<"entry", "entry", "std::string", "", "The function's name">];
}

def GuardMath : SpargoPass<"guard-math"> {
  let summary = "Respells math so that MLIR's folders cannot change their values";
  let description = [{
    Any pass may fold the complex `log(exp(z))` to z, `(a - b) + b` to a and `z + 0` to z. Those are
    wrong beyond the branch cut, for a large b, and for the sign of a zero. `atan2(0, 0)` folds to NaN.
  }];
}

def ExplicitValues : SpargoPass<"explicit-values"> {
  let summary = "Stores an encoding's `explicitVal` in each entry, and drops it from the type";
}

def IsolateWritten : SpargoPass<"isolate-written"> {
  let summary = "Makes values again of sparse tensors whose arrays host code writes";
  let description = [{
    Such a tensor changes under its name, so each use gets a snapshot of it. Later passes can then
    merge and move ops as they do for any other tensor.
  }];
}

def Desugar : SpargoPass<"desugar"> {
  let summary = "Rewrites ops that later stages do not know in terms of those they do";
  let description = [{
    Hints for bufferization go, since tensors are values here. `sparse_tensor.foreach` becomes a
    loop over `spargo.entries`, `scf.forall` becomes `scf.for`, a slice of a sparse tensor becomes a
    copy, and a choice between tensors becomes `scf.if`.
  }];
}

def Normalise : SpargoPass<"normalise"> {
  let summary = "Brings the many spellings of a linalg op to one";
  let description = [{
    Named ops other than `linalg.fill` become `linalg.generic`, and an output such as y(i, 0)
    becomes y(i). A tensor type that the runtime cannot hold is an error.
  }];
}

def Simplify : SpargoPass<"simplify"> {
  let summary = "Canonicalisation and CSE, without the rewrites that change tensor types";
}

def InferSizes : SpargoPass<"infer-sizes"> {
  let summary = "Notes which sizes of a public function's parameters must be equal";
  let description = "This lets a caller leave out the sizes of `ones`, `zeros` and `random`.";
}

def Recognise : SpargoPass<"recognise"> {
  let summary = "Turns linalg ops that are products into spargo ops";
  let description = [{
    A product is known by its structure: `out += a * b` over one reduction loop, in any loop and
    operand order. Transposes, casts, conjugates and scalings of its operands fold into it, and so
    does a mask on its result. An op that comes close is marked with the reason it is none.
  }];
}

def Distribute : SpargoPass<"distribute"> {
  let summary = "Rewrites a function for one rank's share of its rows";
  let description = [{
    A parameter's attribute `spargo.split` names the dimension that is split among the ranks, and
    each result gets one. An op over a split dimension becomes local ops and collectives, or is an
    error. With `choose`, sparse matrices are split by rows, and other parameters along with them.
  }];
  let options = [
    Option<"choose", "choose", "bool", "false", "Choose how the parameters are split">,
    ListOption<"given", "given", "int", "Each parameter's split dimension, or -1">,
  ];
}

def MergeTotals : SpargoPass<"merge-totals"> {
  let summary = "Makes one all-reduce of neighbours that do not depend on each other";
}

def FusePrepare : SpargoPass<"fuse-prepare"> {
  let summary = "Checks the sizes of each op before it merges with others, and makes fills of splats";
}

def FuseAttention : SpargoPass<"fuse-attention"> {
  let summary = "Makes one op of SDDMM, a softmax or normalisation of its rows, and SpMM";
}

def FuseHalfSums : SpargoPass<"fuse-half-sums"> {
  let summary = "Makes sums of f16 and bf16 run in f32, with one rounding at the end";
}

def FuseLoopControl : SpargoPass<"fuse-loop-control"> {
  let summary = "Gives kernels the counters and the test of a loop that needs the host for no more";
}

def FuseDeviceScalars : SpargoPass<"fuse-device-scalars"> {
  let summary = "Moves arithmetic on the results of reductions into the kernels that use it";
  let description = [{
    Loops carry such results as tensors. The host then waits for one only where it branches or prints.
  }];
}

def FuseEpilogue : SpargoPass<"fuse-epilogue"> {
  let summary = "Lets SpMV and SpMM do the scaling, bias, axpy, relu or dot product that follows them";
}

def FuseElementwise : SpargoPass<"fuse-elementwise"> {
  let summary = "Merges elementwise ops with each other and with the reductions of their results";
}

def FuseMasks : SpargoPass<"fuse-masks"> {
  let summary = "Computes a dense product at a sparse matrix's entries alone, where no others are read";
}

def FuseSiblings : SpargoPass<"fuse-siblings"> {
  let summary = "Merges independent dense maps and totals that read the same tensor";
}

def Generate : SpargoPass<"generate"> {
  let summary = "Turns linalg ops into kernels and their launches";
  let description = "An op that can have no kernel is marked with the reason, and left to the host.";
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::complex::ComplexDialect", "::mlir::gpu::GPUDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect", "::spargo::compiler::SpargoDialect",
  ];
  let options = [
    Option<"forHost", "for-host", "bool", "true", "Make the kernels of `cpu` and `checked`">,
    Option<"forGpu", "for-gpu", "bool", "true", "Make the kernels of `cuda`">,
  ];
}

def MarkLoops : SpargoPass<"mark-loops"> {
  let summary = "Puts a `spargo.repeat` in each loop whose trips all launch the same kernels";
}

def EmbedPtx : SpargoPass<"embed-ptx"> {
  let summary = "Compiles the generated GPU kernels to PTX, and keeps that as a constant";
}

def Outline : SpargoPass<"outline"> {
  let summary = "Moves each tensor op that nothing else takes into a host kernel of its own";
}

def ExposeStorage : SpargoPass<"expose-storage"> {
  let summary = "Turns the host's reads and writes of tensors into those of memrefs";
}

def Sparsify : SpargoPass<"sparsify"> {
  let summary = "Runs MLIR's sparsifier and bufferization on one host kernel at a time";
}

def PrepareGpu : SpargoPass<"prepare-gpu"> {
  let summary = "Brings hand-written gpu ops to the forms that MLIR lowers";
  let description = [{
    Host ops get one token each to depend on, and reductions in kernels become shuffles.
  }];
}

def LaunchOnHost : SpargoPass<"launch-on-host"> {
  let summary = "Runs the threads of hand-written kernels on the host, for a device that is no GPU";
}

def EmbedGpuModules : SpargoPass<"embed-gpu-modules"> {
  let summary = "Compiles each hand-written gpu.module to a gpu.binary of PTX";
  let options = [Option<"chip", "chip", "std::string", "\"sm_80\"", "The PTX target">];
}

def Own : SpargoPass<"own"> {
  let summary = "Adds the retains and releases that make each tensor value one reference";
  let description = [{
    An op that consumes a tensor at its last use gets the reference itself, and so may work in
    place. Any other consuming use gets a retained one. A tensor that is only borrowed at its last
    use is released there.
  }];
}

def Lower : SpargoPass<"lower"> {
  let summary = "Turns tensors into handles, and their ops into calls of spargo/abi.h";
  let description = [{
    Every function gets the execution as its first parameter. A public function @f gets the entry
    point `spargo.entry.f` and the signature `spargo.signature.f`.
  }];
  let options = [
    Option<"transfer", "transfer", "int", "0", "The spargo::TransferMode that the program prefers">,
  ];
}

def ExpandMath : Pass<"spargo-expand-math"> {
  let summary = "Writes out the math that MLIR would lower with a loss of accuracy, or not at all";
  let description = [{
    Complex functions, integer powers and the functions of f16 and bf16 become ops on wider real
    numbers, which are rounded once. On the host, `expm1` and `log1p` become calls of the C library.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect",
  ];
}

def Finalise : SpargoPass<"finalise"> {
  let summary = "Gives host allocations to the execution, and refuses ops that are left over";
}
