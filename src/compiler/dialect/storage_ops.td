#ifndef SPARGO_STORAGE_OPS_TD
#define SPARGO_STORAGE_OPS_TD

include "compiler/dialect/runtime_op.td"

def Spargo_ConvertOp : Spargo_RuntimeOp<"convert"> {
  let summary = "The same tensor in another format or element type";
  let description = [{
    Dense to sparse stores the nonzeros; sparse to sparse keeps every stored entry. Integers are
    taken as signed.
  }];
  let arguments = (ins AnyRankedTensor:$source);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let resultTypes = "return {getSource().getType()};";
}

def Spargo_TransposeOp : Spargo_RuntimeOp<"transpose"> {
  let summary = "A tensor with its dimensions in another order, in any format";
  let description = "Dimension d of the result is dimension `permutation[d]` of the source.";
  let arguments = (ins AnyRankedTensor:$source, DenseI32ArrayAttr:$permutation);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$source $permutation attr-dict `:` type($source) `to` type($result)";
  let resultTypes = [{
    const ::mlir::RankedTensorType source = getSource().getType();
    ::llvm::SmallVector<int64_t> shape;
    for (const int32_t dimension : getPermutation())
      shape.push_back(dimension >= 0 && dimension < source.getRank() ? source.getDimSize(dimension)
                                                                     : ::mlir::ShapedType::kDynamic);
    return {source.clone(shape)};
  }];
  let kinds = ["generated"];
  let remark = [{ return "a transpose, done by the runtime"; }];
  let hasVerifier = 1;
}

def Spargo_CheckSizeOp : Spargo_Op<"check_size"> {
  let summary = "Ends the run with an error unless two sizes are equal";
  let description = "The names say in the message whose sizes they are.";
  let arguments = (ins Index:$left, StrAttr:$left_name, Index:$right, StrAttr:$right_name);
  let assemblyFormat = "$left $left_name `,` $right $right_name attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Spargo_CheckIndexOp : Spargo_Op<"check_index"> {
  let summary = "Ends the run with an error unless an index is at least 0 and below a size";
  let arguments = (ins Index:$index, Index:$size);
  let assemblyFormat = "$index `below` $size attr-dict";
}

def Spargo_RetainOp : Spargo_Op<"retain", [AllTypesMatch<["source", "result"]>]> {
  let summary = "One more reference to a tensor";
  let description = [{
    After the stage `own`, each tensor value holds one reference, which exactly one op on each
    path consumes.
  }];
  let arguments = (ins AnyTensor:$source);
  let results = (outs AnyTensor:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$source), "build($_builder, $_state, source.getType(), source);">
  ];
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

def Spargo_ReleaseOp : Spargo_Op<"release", [Spargo_ConsumingOp]> {
  let summary = "Gives up a reference to a tensor";
  let arguments = (ins AnyTensor:$source);
  let assemblyFormat = "$source attr-dict `:` type($source)";
  let extraClassDeclaration = "bool consumes(::mlir::OpOperand&) { return true; }";
}

#endif
