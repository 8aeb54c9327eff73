#ifndef SPARGO_DISTRIBUTED_OPS_TD
#define SPARGO_DISTRIBUTED_OPS_TD

include "compiler/dialect/runtime_op.td"

// What the stage `distribute` makes. All ranks run these ops in one order.
//
// A split dense tensor is this rank's part of it. A split matrix is the block of its own rows and
// columns. That carries the block over its *ghosts*: the columns of others at which it has entries.

def Spargo_ExtentOp : Spargo_RuntimeOp<"extent"> {
  let summary = "Where this rank's part of a split dimension begins, and the whole size";
  let description = "Without `own` each rank has one item, and none has to be asked.";
  let arguments = (ins Optional<I64>:$own);
  let results = (outs 0DTensorOf<[I64]>:$first, 0DTensorOf<[I64]>:$whole);
  let resultTypes = [{
    const auto type = ::mlir::RankedTensorType::get({}, ::mlir::IntegerType::get(getContext(), 64));
    return {type, type};
  }];
  let kinds = ["all_gather"];
  let remark = [{ return getOwn() ? "the sizes of the ranks' parts" : "the rank's own number"; }];
}

def Spargo_AllReduceOp : Spargo_RuntimeOp<"all_reduce"> {
  let summary = "Folds the ranks' partial results, and gives all ranks the same bits";
  let description = "`folds` and `are_unsigned` have an item for each tensor.";
  let arguments = (ins Variadic<AnyRankedTensor>:$partials, DenseI32ArrayAttr:$folds,
                       DenseI32ArrayAttr:$are_unsigned);
  let results = (outs Variadic<AnyRankedTensor>:$totals);
  let resultTypes = "return ::llvm::SmallVector<::mlir::Type>(getPartials().getTypes());";
  let kinds = ["all_reduce"];
  let remark = [{ return getPartials().size() > 1 ? "several totals share it" : ""; }];
}

def Spargo_GhostBlocksOp : Spargo_RuntimeOp<"ghost_blocks"> {
  let summary = "The ghost blocks of split matrices, all over the same ghosts";
  let description = "`ghosted` names the dimension of each matrix along which its ghosts lie.";
  let arguments = (ins Variadic<Spargo_SparseMatrix>:$matrices, DenseI32ArrayAttr:$ghosted);
  let results = (outs Variadic<Spargo_SparseMatrix>:$blocks);
  let resultTypes = "return ::llvm::SmallVector<::mlir::Type>(getMatrices().getTypes());";
}

def Spargo_WithGhostsOp : Spargo_RuntimeOp<"with_ghosts"> {
  let summary = "A split matrix from its two blocks, with the ghosts of a result of `ghost_blocks`";
  let arguments = (ins Spargo_SparseMatrix:$own, Spargo_SparseMatrix:$ghosts,
                       Spargo_SparseMatrix:$like);
  let results = (outs Spargo_SparseMatrix:$result);
  let resultTypes = "return {getOwn().getType()};";
  let kinds = ["all_reduce"];
  let remark = [{ return "the number of a new matrix's entries"; }];
}

def Spargo_HaloStartOp : Spargo_RuntimeOp<"halo_start"> {
  let summary = "Begins to send each rank its ghosts' parts of a dense tensor";
  let description = [{
    The ghosts are those of `like`, a result of `ghost_blocks`. With `returns`, the source is over
    the ghosts, and goes to their owners. Only `halo_finish` or `halo_fold` may use the result.
  }];
  let arguments = (ins AnyRankedTensor:$source, Spargo_SparseMatrix:$like, I32Attr:$dimension,
                       UnitAttr:$returns);
  let results = (outs AnyRankedTensor:$pending);
  let resultTypes = [{
    return {getSource().getType().clone(::llvm::SmallVector<int64_t>(
        getSource().getType().getRank(), ::mlir::ShapedType::kDynamic))};
  }];
  let kinds = ["halo"];
  let remark = [{
    return getReturns() ? "an exchange: partial results go to their owners"
                        : "an exchange: the ghosts come while the own block is at work";
  }];
}

def Spargo_HaloFinishOp : Spargo_RuntimeOp<"halo_finish"> {
  let summary = "Waits for the ghosts' parts";
  let arguments = (ins AnyRankedTensor:$pending, I32Attr:$dimension);
  let results = (outs AnyRankedTensor:$result);
  let resultTypes = "return {getPending().getType()};";
}

def Spargo_HaloFoldOp : Spargo_RuntimeOp<"halo_fold"> {
  let summary = "Waits for the partial results that other ranks return, and folds them in";
  let arguments = (ins AnyRankedTensor:$pending, AnyRankedTensor:$destination,
                       Spargo_SparseMatrix:$like, I32Attr:$dimension, Spargo_Fold:$fold,
                       UnitAttr:$is_unsigned);
  let results = (outs AnyRankedTensor:$result);
  let consumed = ["destination"];
  let resultTypes = "return {getDestination().getType()};";
}

def Spargo_ResplitOp : Spargo_RuntimeOp<"resplit"> {
  let summary = "The same data, taken as this rank's part along a dimension, or as its own affair";
  let description = "Without `dimension`, a split matrix gives its own block.";
  let arguments = (ins AnyRankedTensor:$source, OptionalAttr<I32Attr>:$dimension);
  let results = (outs AnyRankedTensor:$result);
  let resultTypes = "return {getSource().getType()};";
}

#endif
