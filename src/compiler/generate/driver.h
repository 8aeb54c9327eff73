// Chooses the sparse pattern whose entries a kernel visits.
#pragma once

#include "compiler/analysis/absence.h"
#include "compiler/generate/schedule.h"

namespace spargo::compiler {

/// On an op that a spargo.terms drives: the iterations that are no terms take part as zeros.
inline constexpr llvm::StringLiteral kCountsAbsentAttr = "spargo.counts_absent";

/// What to assume of the values that a reduction has so far.
enum class Running { AsInOuts, Present, Absent };

/// What an iteration yields where these sources are absent, whatever the others store.
llvm::SmallVector<Outcome, 1> outcomesWithout(const Schedule& schedule, SourceSet absent,
                                              Running running);

/// Whether the iterations at which all of these sources are absent change nothing.
bool canSkipAbsent(const Schedule& schedule, SourceSet absent);

/// The input that comes from a spargo.terms and that the body does not read, or null.
mlir::OpOperand* findGivenDriver(mlir::linalg::GenericOp op);

/// For dense results: finds a pattern at whose absent entries there is nothing to do. Without one,
/// every iteration runs and looks its sparse sources up.
void chooseDriver(Schedule& schedule);

/// For sparse results: finds a pattern that holds all their entries. Returns why no kernel can
/// have it, or nothing.
std::optional<std::string> choosePattern(Schedule& schedule);

}  // namespace spargo::compiler
