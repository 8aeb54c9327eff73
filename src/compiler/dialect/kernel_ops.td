#ifndef SPARGO_KERNEL_OPS_TD
#define SPARGO_KERNEL_OPS_TD

include "compiler/dialect/runtime_op.td"

def Spargo_LaunchOp : Spargo_Op<"launch", [AttrSizedOperandSegments, NoMemoryEffect,
                                           Spargo_ConsumingOp, Spargo_PlacedOp]> {
  let summary = "Runs a generated kernel";
  let description = [{
    `recipe` holds a `SpargoKernel`, and `words` are the program's share of the kernel's parameters:
    the dense points and items, each loop's size, and the scalars (spargo/abi_kernels.h).
    `shape` says in words how the work is split.

    The kernel's code is in `@spargo.work<number>` and `@spargo.fold<number>` for the host, and in
    `@spargo.device` for the GPU.
  }];
  let arguments = (ins StrAttr:$shape, DenseI32ArrayAttr:$recipe,
                       Variadic<AnyRankedTensor>:$inputs, Variadic<I64>:$words);
  let results = (outs Variadic<AnyRankedTensor>:$outputs);
  let assemblyFormat = [{
    $shape `(` $inputs `)` `[` $words `]` `:` functional-type($inputs, $outputs)
    `recipe` $recipe attr-dict
  }];
  let extraClassDeclaration = [{
    bool consumes(::mlir::OpOperand& operand);
    ::llvm::SmallVector<::llvm::StringRef> getKinds() { return {"generated"}; }
    ::llvm::StringRef getPlaceReason() { return getShape(); }
  }];
  let hasVerifier = 1;
}

def Spargo_RepeatOp : Spargo_Op<"repeat", [AttrSizedOperandSegments]> {
  let summary = "Lets the device make further trips of the loop in which it stands";
  let description = [{
    All that the loop does from here to here again is to launch the same kernels, and all that one
    trip hands to the next is `state`. The device may repeat that while `going` holds, or else up
    to `left` times. It leaves what the last trip computed in `going` and `state`, and says how many
    of the `left` trips it has made. Making none is always right.
  }];
  let arguments = (ins Optional<0DTensorOf<[I1]>>:$going, Optional<I64>:$left,
                       Variadic<AnyRankedTensor>:$state);
  let results = (outs I64:$trips);
  let assemblyFormat = [{
    (`while` $going^ `:` type($going))? (`up_to` $left^)? `with` `(` $state `)` attr-dict
    `:` `(` type($state) `)`
  }];
}

// The iterations of a loop nest at which sparse tensors store entries. The values of the result
// are undefined: it is there to drive a kernel.
//
//   sizes    of the loops
//   indices  for each dimension of each source, a factor for each loop and then an offset
//   cover    sets of sources, one bit each; an iteration counts if all of one set store an entry
//   loops    the result's dimensions; iterations that differ in other loops alone are one entry
class Spargo_Join<string mnemonic, dag more = (ins)>
    : Spargo_RuntimeOp<mnemonic, [AttrSizedOperandSegments]> {
  let arguments = !con((ins Variadic<AnyRankedTensor>:$sources, Variadic<Index>:$sizes,
                            DenseI64ArrayAttr:$indices, DenseI64ArrayAttr:$cover,
                            DenseI32ArrayAttr:$loops), more);
  let resultTypes = "return findResultTypes();";
  let moreDeclarations = "::llvm::SmallVector<::mlir::Type> findResultTypes();";
  let hasVerifier = 1;
}

def Spargo_PatternOp : Spargo_Join<"pattern"> {
  let summary = "The pattern that unions, intersections and products of others give";
  let results = (outs RankedTensorOf<[I1]>:$result);
  let assemblyFormat = [{
    `(` $sources `)` `[` $sizes `]` attr-dict `:` functional-type($sources, results)
  }];
}

def Spargo_TermsOp
    : Spargo_Join<"terms", (ins Optional<AnyRankedTensor>:$groups, Optional<I64>:$from)> {
  let summary = "The iterations of a reduction that count, or a part of them that fits the memory";
  let description = [{
    The first part is `from` 0, and each gives the `next`, or -1. `groups` is a pattern in COO over
    the first of `loops`. With it the terms have one more dimension in front, for the number of
    their entry in that pattern. The runtime chooses the width of the terms' indices, so they are
    only fit to drive a kernel.
  }];
  let results = (outs RankedTensorOf<[I1]>:$terms, 0DTensorOf<[I64]>:$next);
  let assemblyFormat = [{
    `(` $sources `)` `[` $sizes `]` (`by` $groups^ `:` type($groups))? (`from` $from^)? attr-dict
    `:` functional-type($sources, results)
  }];
}

def Spargo_FilterOp : Spargo_RuntimeOp<"filter", [AllElementTypesMatch<["source", "result"]>]> {
  let summary = "The entries of a sparse tensor whose flags are set, in any format";
  let description = [{
    `keep` must share the source's very pattern, as two results of one kernel do. A filter that
    `tidies` drops only zeros. A captured graph, which cannot count them, lets them stay.
  }];
  let arguments = (ins AnyRankedTensor:$source, RankedTensorOf<[I1]>:$keep, UnitAttr:$tidies);
  let results = (outs AnyRankedTensor:$result);
  let resultTypes = "return {getSource().getType()};";
}

#endif
