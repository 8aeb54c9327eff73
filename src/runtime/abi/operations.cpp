// The table of operations (spargo/abi_operations.h). Each entry has the name of a Spargo_RuntimeOp,
// and names the op's operand or attribute for each parameter of its function.

#include <array>
#include <atomic>

#include "runtime/abi/indexing_operations.h"
#include "runtime/abi/join_operations.h"
#include "runtime/abi/operation.h"
#include "runtime/abi/product_operations.h"
#include "runtime/abi/structure_operations.h"
#include "runtime/distributed/collectives.h"
#include "runtime/ops/dense/factorisations.h"
#include "runtime/ops/edges/edges.h"
#include "runtime/ops/solve/solve.h"
#include "runtime/ops/structure/order.h"

namespace spargo::abi {
namespace {

auto makeTable() {
  const std::string product(Product::kFieldNames);
  const std::string withEpilogue = product + " bias bias_vector bias_dimension relu";
  const std::string join(JoinFields::kFieldNames);
  const std::string scores = std::string(EdgeScores::kFieldNames) + " out log_sums";
  return std::array{
      Operation::of<runSpmv>("spmv", withEpilogue + " dot_with"),
      Operation::of<runSpmm>("spmm", withEpilogue),
      Operation::of<runSddmm>("sddmm", product + " sampling"),
      Operation::of<runSpgemm>("spgemm", product + " algorithm chunk_fraction"),
      Operation::of<runMaskedSpgemm>("masked_spgemm", product),
      Operation::of<runSpmm24>("spmm24", product + " pruning"),
      Operation::of<runGemm>("gemm", product),
      Operation::of<decompose>("decompose", "matrices method values_only complete"),
      Operation::of<denseSolve>("dense_solve", "a b lower upper unit_diagonal"),
      Operation::of<runAttention>("attention",
                                  "mask a b values out scale_a alpha scale weighting divides "
                                  "scale_by_mask transpose_a transpose_b transpose_values "
                                  "weigh_by_mask"),
      Operation::of<triangularSolve>("triangular_solve",
                                     "matrix rhs upper unit_diagonal transpose conjugate"),
      Operation::of<incompleteLu>("ilu0", "matrix"),
      Operation::of<incompleteCholesky>("ic0", "matrix"),
      Operation::of<colourRows>("colour", "graph"),
      Operation::of<aggregateNodes>("aggregate", "graph"),
      Operation::of<groupEdges>("group_edges", "rows columns row_count column_count"),
      Operation::of<edgeSum>("edge_sum", "edges features out weights gate fold mean reversed"),
      Operation::of<edgeDots>("edge_dots", "edges left right out gate"),
      Operation::of<edgeAttention>("edge_attention", scores),
      Operation::of<edgeAttentionGradient>(
          "edge_attention_gradient",
          scores + " reversed_edges gradient of_queries of_keys of_values"),
      Operation::of<extentOf>("extent", "own"),
      Operation::of<allReduce>("all_reduce", "partials folds are_unsigned"),
      Operation::of<ghostBlocks>("ghost_blocks", "matrices ghosted"),
      Operation::of<withGhosts>("with_ghosts", "own ghosts like"),
      Operation::of<startHalo>("halo_start", "source like dimension returns"),
      Operation::of<finishHalo>("halo_finish", "pending dimension"),
      Operation::of<foldHalo>("halo_fold", "pending destination like dimension fold is_unsigned"),
      Operation::of<withoutGhosts>("resplit", "source dimension"),
      Operation::of<runConvert>("convert", "source result"),
      Operation::of<runTranspose>("transpose", "source permutation result"),
      Operation::of<runPattern>("pattern", join + " result"),
      Operation::of<runTerms>("terms", join + " groups from"),
      Operation::of<runFilter>("filter", "source keep tidies result"),
      Operation::of<runEntries>("entries", "source on_host vectors"),
      Operation::of<runSlice>("slice", "source offsets sizes strides borrows result"),
      Operation::of<runInsertSlice>("insert_slice", "source destination offsets strides result"),
      Operation::of<runConcatenate>("concatenate", "parts dimension result"),
      Operation::of<runReshape>("reshape", "source sizes result"),
      Operation::of<runGather>("gather", "source indices dimension wraps result"),
      Operation::of<runScatter>(
          "scatter", "source destination indices dimension wraps fold is_unsigned result"),
      Operation::of<runFromEntries>("from_entries",
                                    "values coordinates sizes fold is_unsigned result"),
      Operation::of<runStoredArray>("stored_array", "source level positions"),
      Operation::of<runWithValues>("with_values", "values like"),
      Operation::of<sort>("sort", "source descending is_unsigned"),
      Operation::of<search>("search", "sorted needles right is_unsigned"),
      Operation::of<runScan>("scan", "source dimension fold is_unsigned"),
  };
}

}  // namespace
}  // namespace spargo::abi

using namespace spargo;

const SpargoOperation* spargoFindOperation(const char* name) {
  // Never destroyed, as programs keep its entries and a thread may run one while the process ends.
  static const auto& table = *new auto(abi::makeTable());
  for (const abi::Operation& operation : table)
    if (std::string_view(name) == operation.entry().name)
      return &operation.entry();
  return nullptr;
}

// Several threads may make a program's first call at once, so its imports are atomic.

void spargoImport(SpargoExecution*, SpargoImport* place, const char* name) {
  const std::atomic_ref kept(*place);
  if (kept.load(std::memory_order_acquire) != nullptr)
    return;
  const SpargoOperation* entry = spargoFindOperation(name);
  if (entry == nullptr)
    fail(ErrorKind::Unsupported, "this runtime has no operation '", name,
         "'; compile the program again");
  kept.store(entry, std::memory_order_release);
}

void spargoRun(SpargoExecution* execution, SpargoImport* place, const std::int64_t* words,
               void** slots) {
  std::atomic_ref(*place).load(std::memory_order_acquire)->run(execution, words, slots);
}
