#ifndef SPARGO_STRUCTURE_OPS_TD
#define SPARGO_STRUCTURE_OPS_TD

include "compiler/dialect/runtime_op.td"

// Ops that move elements or entries, for dense and sparse tensors of any rank. A result may be
// declared in any format. Integers count as signed, unless an op has `is_unsigned`.
class Spargo_StructureOp<string mnemonic, list<Trait> traits = []>
    : Spargo_RuntimeOp<mnemonic, traits> {
  let resultTypes = "return findResultTypes();";
  let moreDeclarations = "::llvm::SmallVector<::mlir::Type> findResultTypes();";
  let kinds = ["structure"];
  let remark = "return \"" # !subst("_", " ", mnemonic) # "\";";
  let hasVerifier = 1;
}

defvar Spargo_Sizes = Variadic<AnySignlessIntegerOrIndex>;
defvar Spargo_Dimension = ConfinedAttr<I32Attr, [IntNonNegative]>;

def Spargo_SliceOp : Spargo_StructureOp<"slice", [SameVariadicOperandSize]> {
  let summary = "Evenly spaced elements along each dimension";
  let description = [{
    A stride may be negative. With `borrows`, a dense result that lies in one piece shares the
    source's memory, so a write to the source while the result lives costs a copy.
  }];
  let arguments = (ins AnyRankedTensor:$source, Spargo_Sizes:$offsets, Spargo_Sizes:$sizes,
                       Spargo_Sizes:$strides, UnitAttr:$borrows);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $source `[` $offsets `]` `[` $sizes `]` `[` $strides `]` attr-dict
    `:` functional-type(operands, results)
  }];
}

def Spargo_InsertSliceOp : Spargo_StructureOp<"insert_slice", [SameVariadicOperandSize]> {
  let summary = "A tensor with one slice replaced";
  let description = [{
    A sparse destination loses its entries in the slice, and gains those of the source: if that is
    dense, its nonzeros.
  }];
  let arguments = (ins AnyRankedTensor:$source, AnyRankedTensor:$destination,
                       Spargo_Sizes:$offsets, Spargo_Sizes:$strides);
  let results = (outs AnyRankedTensor:$result);
  let consumed = ["destination"];
  let assemblyFormat = [{
    $source `into` $destination `[` $offsets `]` `[` $strides `]` attr-dict
    `:` functional-type(operands, results)
  }];
}

def Spargo_ConcatenateOp : Spargo_StructureOp<"concatenate"> {
  let summary = "Tensors side by side along one dimension";
  let description = "A sparse result has the nonzeros of a dense part.";
  let arguments = (ins Variadic<AnyRankedTensor>:$parts, Spargo_Dimension:$dimension);
  let results = (outs AnyRankedTensor:$result);
}

def Spargo_ReshapeOp : Spargo_StructureOp<"reshape"> {
  let summary = "The same elements, in row-major order, in another shape";
  let arguments = (ins AnyRankedTensor:$source, Spargo_Sizes:$sizes);
  let results = (outs AnyRankedTensor:$result);
}

def Spargo_GatherOp : Spargo_StructureOp<"gather"> {
  let summary = "The parts of a tensor that vectors of indices name";
  let description = [{
    The n vectors have one length, and index the n dimensions from `dimension` on. In the result
    one dimension of that length stands in their place. With `wraps`, -1 is the last index. An
    index out of range is an error.
  }];
  let arguments = (ins AnyRankedTensor:$source, Variadic<Spargo_DenseVector>:$indices,
                       Spargo_Dimension:$dimension, UnitAttr:$wraps);
  let results = (outs AnyRankedTensor:$result);
}

def Spargo_ScatterOp : Spargo_StructureOp<"scatter"> {
  let summary = "The reverse of a gather: combines the source into the parts that indices name";
  let description = [{
    Where indices repeat, `last` keeps the last part. A sparse destination stores every element
    of a dense source, and its absent entries count as zero.
  }];
  let arguments = (ins AnyRankedTensor:$source, AnyRankedTensor:$destination,
                       Variadic<Spargo_DenseVector>:$indices, Spargo_Dimension:$dimension,
                       Spargo_Fold:$fold, UnitAttr:$wraps, UnitAttr:$is_unsigned);
  let results = (outs AnyRankedTensor:$result);
  let consumed = ["destination"];
}

def Spargo_FromEntriesOp : Spargo_StructureOp<"from_entries", [SameVariadicOperandSize]> {
  let summary = "A tensor from entries in any order";
  let description = [{
    Values at one place are folded, and zeros are stored like any value. While a sparse result
    lives, the same coordinates give its very pattern again, and only the values are redone.
  }];
  let arguments = (ins Spargo_DenseVector:$values, Variadic<Spargo_DenseVector>:$coordinates,
                       Spargo_Sizes:$sizes, Spargo_Fold:$fold, UnitAttr:$is_unsigned);
  let results = (outs AnyRankedTensor:$result);
}

def Spargo_EntriesOp : Spargo_StructureOp<"entries"> {
  let summary = "A tensor's stored entries, in storage order";
  let description = [{
    One vector of coordinates a dimension, all of i32 or all of 64 bits, then the vector of values.
    `on_host` is for code that goes on to read them there.
  }];
  let arguments = (ins AnyRankedTensor:$source, UnitAttr:$on_host);
  let results = (outs Variadic<Spargo_DenseVector>:$vectors);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($vectors)";
  let moreDeclarations = [{
    ::llvm::SmallVector<::mlir::Type> findResultTypes();
    bool runsOnHost() { return getOnHost(); }
  }];
  let remark = [{ return getOnHost() ? "a loop reads the entries one by one" : "entries"; }];
}

def Spargo_StoredArrayOp : Spargo_StructureOp<"stored_array"> {
  let summary = "A sparse tensor's values, or a level's coordinates or positions, as a vector";
  let description = "Without `level` these are the values. Indices come in at least 32 bits.";
  let arguments = (ins AnyRankedTensor:$source, OptionalAttr<I32Attr>:$level, UnitAttr:$positions);
  let results = (outs Spargo_DenseVector:$result);
  let kinds = [];
}

def Spargo_WithValuesOp : Spargo_StructureOp<"with_values"> {
  let summary = "A sparse tensor's very pattern, and so its plans, with other values of any type";
  let arguments = (ins Spargo_DenseVector:$values, AnyRankedTensor:$like);
  let results = (outs AnyRankedTensor:$result);
  let kinds = [];
}

def Spargo_SortOp : Spargo_StructureOp<"sort"> {
  let summary = "A stable sort along a dense tensor's last dimension, and the order that gives it";
  let description = "NaN counts as largest. Complex numbers go by their real parts first.";
  let arguments = (ins AnyRankedTensor:$source, UnitAttr:$descending, UnitAttr:$is_unsigned);
  let results = (outs AnyRankedTensor:$sorted, AnyRankedTensor:$order);
}

def Spargo_SearchOp : Spargo_StructureOp<"search"> {
  let summary = "For each needle, how many items of a sorted vector come before it";
  let description = "With `right`, items equal to the needle count too.";
  let arguments = (ins Spargo_DenseVector:$sorted, AnyRankedTensor:$needles, UnitAttr:$right,
                       UnitAttr:$is_unsigned);
  let results = (outs AnyRankedTensor:$result);
}

def Spargo_ScanOp : Spargo_StructureOp<"scan"> {
  let summary = "Each element of a dense tensor, folded with those before it along a dimension";
  let arguments = (ins AnyRankedTensor:$source, Spargo_Dimension:$dimension, Spargo_Fold:$fold,
                       UnitAttr:$is_unsigned);
  let results = (outs AnyRankedTensor:$result);
}

#endif
