// How work is split, and which candidates the planner proposes for its trials (docs/kernels.md).
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/cuda/products/features.h"

namespace spargo::cuda {

/// Whether kernels beyond the general ones exist for this type and this matrix's indices.
bool hasTunedKernels(const CsrOperand& matrix, ElementType type);

/// The rows and entries that one block of an SpMV takes.
struct TileSize {
  std::int64_t usual;
  /// A row with no more entries than this is never cut, so a tile may run over by as many.
  std::int64_t longestUncutRow = 128;

  std::int64_t largest() const { return usual + longestUncutRow; }
};
inline constexpr int kLargestTile = 2048;

TileSize tileSizeFor(const CsrOperand& matrix, const Card& card);

/// False for a matrix so small that its time is that of a launch, whatever the kernel.
bool isWorthPlanning(const CsrOperand& matrix, const Card& card);

enum class SpmvForm { Slices, Strands, ClusteredStrands, Panels };

/// The forms to build for a trial, in turn: those that may pay, as far as all the planning then
/// takes no longer than 40 products of `microseconds`.
std::vector<SpmvForm> spmvFormsFor(const Features& features, std::int64_t elementBytes,
                                   double microseconds, const Card& card);

/// The length of strands that gives each of the card's threads about one.
int strandLengthFor(const CsrOperand& matrix, const Card& card);

/// The threads of a block of strands.
inline constexpr int kMostStrandThreads = 768;
int strandThreadsFor(const Features& features, std::int64_t elementBytes, const Card& card);

/// Whether the order of the rows can matter, where an entry gathers `rowBytes`.
bool mayClusterRows(const Features& features, std::int64_t rowBytes, const Card& card);

/// The most entries that one team of lanes takes, where a row's pieces have to be added up.
int pieceLengthFor(const CsrOperand& matrix, const Card& card);
/// The same for SDDMM, where cutting a row costs nothing.
int sampledPieceLengthFor(const CsrOperand& matrix, const Card& card);

/// Whether neighbouring rows may share enough columns to be worth merging into groups.
bool mayGroupRows(const Features& features, const Card& card);
/// Whether they still may, when the groups have `groupColumns` columns between them.
bool groupsMayPay(const Features& features, std::int64_t groupColumns);

/// Into how many ranges of columns the matrix may be cut, to run one after another, so that what
/// each gathers stays in the second-level cache. `rowBytes` is what an entry gathers.
int columnRangesFor(const Features& features, std::int64_t rowBytes, const Card& card);

/// For an SpMM whose dense operands are both column-major. Copies by rows cost too much if the
/// operands are narrow, or if the matrix does little with each element.
enum class ColumnMajorWay { CopyToRows, SpmvByColumn, ThreadPerRow };
ColumnMajorWay chooseColumnMajorWay(const Features& features, std::int64_t width);

/// Whether dense operands that tuned kernels cannot read as they are get a row-major copy.
bool denseCopyPays(const CsrOperand& matrix, std::int64_t width, bool columnMajor);

}  // namespace spargo::cuda
