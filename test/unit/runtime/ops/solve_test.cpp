// Triangular solves, incomplete factors and labellings, each held to what defines it.
#include "runtime/ops/solve/solve.h"

#include <bit>
#include <map>
#include <random>
#include <set>

#include "testing/device_test.h"
#include "testing/fault_sweep.h"
#include "testing/reference.h"

namespace spargo::testing {
namespace {

using enum ElementType;
using namespace reference;
using Elements = std::map<std::pair<std::int64_t, std::int64_t>, Number>;

SPARGO_DEVICE_SUITE(Solve);

Matrix matrixOf(std::int64_t size, const Elements& elements) {
  Matrix matrix{size, size};
  for (const auto& [place, value] : elements)
    matrix.entries.push_back({place.first, place.second, value});
  return matrix;
}

Elements elementsOf(const Tensor& tensor) {
  Elements elements;
  for (const Entry& entry : toMatrix(tensor).entries)
    elements[{entry.row, entry.column}] = entry.value;
  return elements;
}

/// Diagonally dominant, with a chain through most rows, some far entries, and two full rows.
Matrix sample(std::int64_t size, bool complex, bool hermitian = false) {
  std::mt19937 random(size);
  std::uniform_real_distribution<double> part(-1, 1);
  Elements elements;
  const auto add = [&](std::int64_t row, std::int64_t column) {
    const Number value(part(random), complex ? part(random) : 0);
    elements[{row, column}] = value;
    if (hermitian)
      elements[{column, row}] = std::conj(value);
  };
  for (std::int64_t row = 0; row < size; ++row) {
    if (row % 50 != 0) {
      add(row, row - 1);
      add(row - 1, row);
    }
    for (auto count = random() % (row % 7 == 0 ? 30 : 3); count > 0; --count)
      add(row, random() % size);
    add(size / 10, row);
    add(size - 1, row);
  }
  std::vector<double> sums(size, 1);
  for (const auto& [place, value] : elements)
    for (const std::int64_t line : {place.first, place.second})
      sums[line] += std::abs(value);
  for (std::int64_t row = 0; row < size; ++row)
    elements[{row, row}] = sums[row] * (complex && !hermitian ? Number(row % 2, 0.8) : 1);
  return matrixOf(size, elements);
}

/// Each equation holds to the rounding of its own terms.
void expectSolves(Context& context, const Tensor& matrix, std::int64_t columns, unsigned flags) {
  const bool upper = flags & 1, unit = flags & 2, transpose = flags & 4, conjugate = flags & 8;
  const Matrix rhs = randomDense(matrix.size(0), columns, flags, isComplex(matrix.type()));
  const Tensor b = columns == 1 ? toVector(rhs, matrix.type()) : toTensor(rhs, matrix.type());
  Elements x = elementsOf(triangularSolve(context, matrix, b, upper, unit, transpose, conjugate));
  Elements left = elementsOf(b), sizes;
  for (auto [row, column, value] : toMatrix(matrix).entries) {
    if (upper ? column < row : column > row)
      continue;
    value = unit && row == column ? 1 : conjugate ? std::conj(value) : value;
    if (transpose)
      std::swap(row, column);
    for (std::int64_t k = 0; k < columns; ++k) {
      const Number term = value * x[{column, k}];
      left[{row, k}] -= term;
      sizes[{row, k}] += std::abs(term);
    }
  }
  const double rounding = matrix.type() == F32 || matrix.type() == C32 ? 1e-5 : 1e-13;
  for (const auto& [place, rest] : left)
    ASSERT_LE(std::abs(rest), rounding * sizes[place].real())
        << "row " << place.first << ", flags " << flags << ", " << describe(matrix);
}

TEST_P(Solve, SolvesEachTriangleInEachType) {
  for (const KernelChoice kernels : {KernelChoice::Auto, KernelChoice::Vendor}) {
    context().options().kernels = kernels;
    for (const ElementType type : {F32, F64, C32, C64}) {
      const Tensor matrix = toTensor(sample(211, isComplex(type)), type, Format::csr());
      for (const unsigned flags : {0, 1, 2, 7, 12})
        expectSolves(context(), matrix, flags % 2 == 0 ? 1 : 3, flags);
    }
    if (!onGpu())
      break;
  }
  EXPECT_THAT(remarks, ::testing::IsEmpty());
}

TEST_P(Solve, TakesOtherFormatsWideIndicesAndOneRow) {
  expectSolves(context(), toTensor(sample(1, false), F64, Format::csr()), 1, 0);
  expectSolves(context(), toTensor(sample(70, false), F64, Format::coo()), 40, 1);
  context().options().wideIndices = true;
  expectSolves(context(), toTensor(sample(1500, false), F64, Format::csr()), 1, 0);
}

TEST_P(Solve, FollowsNewValuesOnTheSamePattern) {
  for (const KernelChoice kernels : {KernelChoice::Auto, KernelChoice::Vendor}) {
    context().options().kernels = kernels;
    const Tensor matrix = toTensor(sample(90, false), F64, Format::csr());
    for (int round = 0; round < 2; ++round) {
      std::vector<double> values = valuesOf<double>(matrix);
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] *= 1 + round * (1 + 0.1 * static_cast<double>(i % 3));
      const Tensor changed = matrix.withValues(F64, Buffer::fromVector(std::move(values)));
      for (const std::int64_t columns : {1, 2})
        expectSolves(context(), changed, columns, 0);
    }
  }
}

TEST_P(Solve, PassesOnAnyNan) {
  const double allBitsSet = std::bit_cast<double>(~std::uint64_t{0});
  const Matrix chain{3, 3, {{0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {2, 2, 4}}};
  const Tensor matrix = toTensor(chain, F64, Format::csr());
  using ::testing::IsNan;
  for (const bool unit : {false, true})
    EXPECT_THAT(valuesOf<double>(triangularSolve(context(), matrix,
                                                 denseTensor<double>({3}, {allBitsSet, 1, 2}),
                                                 false, unit, false, false)),
                ::testing::ElementsAre(IsNan(), IsNan(), unit ? 2 : 0.5));
  const Tensor spoilt = matrix.withValues(F64, Buffer::fromVector<double>({allBitsSet, 1, 1, 4}));
  EXPECT_THAT(valuesOf<double>(incompleteLu(context(), spoilt)),
              ::testing::ElementsAre(IsNan(), IsNan(), 1, 4));
}

TEST_P(Solve, NamesTheRowOfABadPivot) {
  const auto csr = [](std::vector<Entry> entries) {
    return toTensor({2, 2, std::move(entries)}, F64, Format::csr());
  };
  const Tensor missing = csr({{0, 0, 1}, {1, 0, 1}}), b = denseTensor<double>({2}, {1, 1});
  const Tensor singular = csr({{0, 0, 1}, {0, 1, 2}, {1, 0, 2}, {1, 1, 4}});
  const auto solve = [&](const Tensor& matrix, bool unit = false) {
    return triangularSolve(context(), matrix, b, false, unit, false, false);
  };
  EXPECT_THAT([&] { solve(missing); }, failsWith("row 1 (from 0) is missing"));
  EXPECT_THAT(valuesOf<double>(solve(missing, true)), ::testing::ElementsAre(1, 0));
  solve(singular);
  EXPECT_THAT([&] { solve(singular.withValues(F64, Buffer::fromVector<double>({0, 1, 1, 0}))); },
              failsWith("row 0 (from 0) is zero"));
  EXPECT_THAT([&] { incompleteLu(context(), missing); }, failsWith("row 1 (from 0) is missing"));
  EXPECT_THAT([&] { incompleteLu(context(), singular); }, failsWith("row 1 (from 0) is zero"));
  EXPECT_THAT([&] { incompleteCholesky(context(), singular); },
              failsWith("row 1 (from 0) is not positive"));
  EXPECT_THAT([&] { solve(toTensor(sample(3, false), F64, Format::csr())); },
              failsWith("must be dense with 3 rows"));
}

TEST_P(Solve, MakesFactorsThatMatchTheMatrixAtItsEntries) {
  for (const ElementType type : {F32, F64, C64})
    for (const bool cholesky : {false, true}) {
      context().options().wideIndices = type == F32;
      const Matrix matrix = sample(150, isComplex(type), cholesky);
      const Tensor a = toTensor(matrix, type, type == F64 ? Format::coo() : Format::csr());
      const Tensor result = (cholesky ? incompleteCholesky : incompleteLu)(context(), a);
      ASSERT_EQ(result.pattern(), a.pattern());
      std::vector f(matrix.rows, std::vector<Number>(matrix.rows));
      for (const auto& [row, column, value] : toMatrix(result).entries)
        f[row][column] = value;
      for (const auto& [i, j, value] : toMatrix(a).entries) {
        Number sum = 0;
        for (std::int64_t k = 0; k <= std::min(i, j); ++k)
          sum += cholesky ? f[i][k] * std::conj(f[j][k]) : (k == i ? 1 : f[i][k]) * f[k][j];
        ASSERT_LE(std::abs(sum - value), (type == F32 ? 1e-5 : 1e-13) * (1 + std::abs(value)))
            << type << " at " << i << ", " << j;
        ASSERT_TRUE(!cholesky || j <= i || f[i][j] == 0.0);
      }
    }
}

TEST_P(Solve, GivesEachRowTheLowestFreeColour) {
  Matrix graph = sample(400, false, true);
  // More colours than a word has bits.
  for (const Entry& entry : filled(140, 140, 1).entries)
    graph.entries.push_back({entry.row + 400, entry.column + 400, 1});
  graph.rows = graph.columns = 541;
  const auto colours =
      valuesOf<std::int64_t>(colourRows(context(), toTensor(graph, F32, Format::csr())));
  std::vector<std::set<std::int64_t>> barred(graph.rows);
  for (const Entry& entry : graph.entries)
    if (entry.column < entry.row)
      barred[entry.row].insert(colours[entry.column]);
  for (std::int64_t row = 0; row < graph.rows; ++row) {
    std::int64_t lowest = 0;
    while (barred[row].contains(lowest))
      ++lowest;
    ASSERT_EQ(colours[row], lowest) << row;
  }
}

TEST_P(Solve, AggregatesAPathInRunsOfTwoToFive) {
  constexpr std::int64_t kNodes = 1000;
  Elements path = {{{kNodes, kNodes}, 1}};
  for (std::int64_t node = 1; node < kNodes; ++node)
    path[{node, node - 1}] = path[{node - 1, node}] = 1;
  const auto labels = valuesOf<std::int64_t>(
      aggregateNodes(context(), toTensor(matrixOf(kNodes + 2, path), F32, Format::csr())));
  EXPECT_EQ(labels[kNodes], -1);
  EXPECT_EQ(labels[kNodes + 1], -1);
  for (std::int64_t node = 0, label = 0; node < kNodes; ++label) {
    const std::int64_t first = node;
    while (labels[node] == label)
      ++node;
    ASSERT_THAT(node - first, ::testing::AllOf(::testing::Ge(2), ::testing::Le(5))) << first;
  }
}

TEST_P(Solve, SurvivesEachFault) {
  const Tensors inputs = {toTensor(sample(12, false, true), F64, Format::csr()),
                          toVector(randomDense(12, 1, 1), F64)};
  sweepFaults(context().device(), context().options(), inputs, [](Context& on, const Tensors& in) {
    return Tensors{triangularSolve(on, incompleteLu(on, in[0]), in[1], true, false, false, false),
                   colourRows(on, in[0]), aggregateNodes(on, in[0])};
  });
}

}  // namespace
}  // namespace spargo::testing
