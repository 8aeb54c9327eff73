// What both phases of a product on the CPU share: the split of its rows over threads, and the
// arrays that each thread indexes by column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "runtime/kernels/operands.h"
#include "support/function_ref.h"

namespace spargo::cpu {

/// The sum of `cost(column)` over the entries of `a`, from a sample of them.
double estimateSum(const CsrOperand& a, FunctionRef<std::int64_t(std::int64_t)> cost);
double estimateProducts(const CsrOperand& a, const CsrOperand& b);

/// Runs `task(firstRow, lastRow, thread)` over pieces of the rows of `a`. There are many more
/// pieces than threads, as the work of a row is not known beforehand.
void forRowPieces(const CsrOperand& a, const CsrOperand& b,
                  FunctionRef<void(std::int64_t, std::int64_t, int)> task);

/// One zeroed array for each thread that asks. Pages that a thread never touches cost nothing.
class ThreadArrays {
public:
  explicit ThreadArrays(std::size_t bytes);

  template <typename T>
  T* of(int thread) {
    return static_cast<T*>(bytesOf(thread));
  }

private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  void* bytesOf(int thread);

  std::size_t bytes_;
  std::vector<std::unique_ptr<void, Free>> arrays_;
};

/// Numbers the columns that a matrix uses from zero, in their order, if it has far more columns
/// than entries. An array indexed by column then stays in proportion to the matrix.
template <typename Index>
class UsedColumns {
public:
  explicit UsedColumns(const CsrOperand& matrix);

  /// Numbers are below this. It is also the number of a column that is not used.
  Index count() const { return count_; }
  /// The number for each entry of the matrix.
  const Index* numbers() const { return numbers_; }

  bool renumbers() const { return !used_.empty(); }
  Index columnOf(Index number) const { return used_[number]; }
  Index numberOf(Index column) const { return renumbers() ? search(column) : column; }

private:
  Index search(Index column) const;

  std::vector<Index> used_, renumbered_;
  Index count_;
  const Index* numbers_;
};

}  // namespace spargo::cpu
