// The ops with which the runtime lists the iterations at which sparse operands store entries.
#pragma once

#include "compiler/dialect/dialect.h"
#include "compiler/generate/schedule.h"

namespace spargo::compiler {

/// The sources that the runtime can join: all their indices are sums of multiples of loops.
SourceSet joinableSources(const Schedule& schedule);

/// The cover without what it asks of other sources than these, and so no smaller.
Cover restrictedTo(const Cover& cover, SourceSet sources);

/// A spargo.pattern of this type.
mlir::Value createPattern(mlir::OpBuilder& builder, const Schedule& schedule,
                          const Iterations& iterations, mlir::RankedTensorType type);

/// `groups` and `from` may be null.
TermsOp createTerms(mlir::OpBuilder& builder, const Schedule& schedule,
                    const Iterations& iterations, mlir::Value groups, mlir::Value from);

/// The type in COO, with 64-bit indices.
mlir::RankedTensorType coordinateListType(mlir::RankedTensorType type);

}  // namespace spargo::compiler
