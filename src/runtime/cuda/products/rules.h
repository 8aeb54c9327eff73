// Every choice of kernel and work split, as a function of measured features (docs/kernels.md).
#pragma once

#include <cstdint>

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

enum class SpmvForm { Tiles, Slices, Panels };
SpmvForm chooseSpmvForm(const Features& features, std::int64_t elementBytes, const Card& card);

/// The most entries that one team of lanes takes, where a row's pieces have to be added up.
int pieceLengthFor(const CsrOperand& matrix, const Card& card);
/// The same for SDDMM, where cutting a row costs nothing.
int sampledPieceLengthFor(const CsrOperand& matrix, const Card& card);

/// Whether neighbouring rows may share enough columns to be worth merging into groups.
bool mayGroupRows(const Features& features, const Card& card);
/// Whether they do, when the groups have `groupColumns` columns between them.
bool groupsPay(const Features& features, std::int64_t groupColumns);

/// Whether gathers go all over the dense operand, so that only a part small enough stays cached.
bool isScattered(const Features& features);

/// Into how many ranges of columns the matrix is cut, to run one after another. `rowBytes` is what
/// an entry gathers, and each range costs a row as much as `passCost` gathers.
int columnRangesFor(const Features& features, std::int64_t rowBytes, int passCost,
                    const Card& card);

/// The bytes of each dense row that one pass of an SDDMM takes.
std::int64_t passBytesFor(const Features& features, const Card& card);

/// Whether cuSPARSE's SDDMM is the faster, for factors with rows of this many bytes.
bool vendorSamplesFaster(const Features& features, std::int64_t rowBytes);

/// For an SpMM whose dense operands are both column-major. Copies by rows cost too much if the
/// operands are narrow, or if the matrix does little with each element.
enum class ColumnMajorWay { CopyToRows, SpmvByColumn, ThreadPerRow };
ColumnMajorWay chooseColumnMajorWay(const Features& features, std::int64_t width);

/// Whether dense operands that tuned kernels cannot read as they are get a row-major copy.
bool denseCopyPays(const CsrOperand& matrix, std::int64_t width, bool columnMajor);

}  // namespace spargo::cuda
