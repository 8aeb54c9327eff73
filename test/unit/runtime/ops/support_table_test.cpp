// Crosses every product with formats, types, transposes, kernels and transfer modes, and holds the
// table of docs/support.md to what happens.
#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <random>

#include "runtime/core/libraries.h"
#include "runtime/ops/products/products.h"
#include "testing/device_test.h"
#include "testing/fault_sweep.h"
#include "testing/format_samples.h"

namespace spargo::testing {
namespace {

using enum ElementType;

SPARGO_DEVICE_SUITE(SupportTable);

struct Types {
  ElementType input, output;
};
constexpr Types kTypes[] = {{F32, F32}, {F64, F64}, {C32, C32},   {C64, C64},
                            {F16, F16}, {F16, F32}, {BF16, BF16}, {BF16, F32},
                            {I8, I8},   {I8, I32},  {I32, I32},   {I64, I64}};

enum class Product { Spmv, Spmm, Sddmm, Spgemm, Spmm24, Gemm };

struct Row {
  const char* name;
  const char* library;
  /// For each of kTypes, whether --kernels vendor stays on the library: y or n.
  std::string_view taken;
};
constexpr Row kRows[] = {
    {"SpMV", "cuSPARSE", "yyyyyyyyyynn"},       {"SpMM", "cuSPARSE", "yyyynnnnyynn"},
    {"SDDMM", "cuSPARSE", "yyyyyynnnnnn"},      {"SpGEMM", "cuSPARSE", "yyyyyyyynnnn"},
    {"2:4 SpMM", "cuSPARSELt", "nnnnynynyynn"}, {"Dense", "cuBLAS", "yyyyyyyynnnn"}};

/// The formats of the left factor, or of SDDMM's mask.
std::vector<NamedFormat> formatsOf(Product product, bool transposed) {
  if (product == Product::Gemm)
    return {{"dense", {}}};
  if (product == Product::Spmm24) {
    Format stored = Format::twoOfFour();
    for (Level& level : stored.levels)
      level.dimension = level.dimension != transposed;
    return {{"dense", {}}, {"2:4", stored}};
  }
  std::vector<NamedFormat> formats = matrixFormats();
  constexpr std::array kLeftToTheConversionTests = {
      "CSR, 64 bits", "CSC, mixed widths", "loose", "unordered rows", "dense rows", "column-major"};
  std::erase_if(formats, [&](const NamedFormat& format) {
    return std::ranges::count(kLeftToTheConversionTests, format.name) > 0;
  });
  return formats;
}

/// One product with seeded operands, and with the options that are not crossed drawn by lot.
class Case {
public:
  Case(Product product, const Format& format, Types types, bool transposed, unsigned seed)
      : product_(product), transposeA_(transposed) {
    std::mt19937 random(seed);
    const auto coin = [&] { return random() % 2 == 0; };
    const bool complex = isComplex(types.input), isVector = product == Product::Spmv;
    transposeB_ = coin() && !isVector;
    conjugateA_ = coin(), conjugateB_ = coin();
    const int alpha = coin() ? 1 : -2, beta = coin() ? 0 : 3;
    options_ = {.alpha = alpha,
                .beta = beta,
                .readsOutput = beta != 0,
                .transposedOut = coin() && !isVector && product != Product::Sddmm,
                .repeated = coin()};

    const std::int64_t n = isVector ? 1 : 6;
    const bool sparseA = product <= Product::Spgemm && product != Product::Sddmm;
    const bool sparseOut = product == Product::Sddmm || (product == Product::Spgemm && coin());
    Elements a = randomElements({18, 12}, sparseA ? 0.3 : 1, random(), complex);
    if (product == Product::Spmm24)
      a = twoOfEachFour(a, seed);
    const Elements b =
        randomElements({12, n}, product == Product::Spgemm ? 0.3 : 1, random(), complex);
    const Elements c = randomElements({18, n}, sparseOut ? 0.4 : 1, random(), complex);
    a_ = store(a, types.input, product == Product::Sddmm ? Format{} : format, transposeA_,
               conjugateA_);
    b_ = store(b, types.input, product == Product::Spgemm ? format : Format{}, transposeB_,
               conjugateB_);
    out_ = store(c, types.output, sparseOut ? format : Format{}, options_.transposedOut, false);

    expected_ = roundedTo(types.output, multiplyAdd(alpha, a, b, beta, c));
    if (product == Product::Sddmm)
      keepStoredEntries();
    if (options_.transposedOut)
      expected_ = expected_.transposed();
    if (isVector)
      expected_.shape.pop_back();
  }

  const Elements& expected() const { return expected_; }

  /// On copies that no device has seen, so that each run makes all its transfers.
  Tensor run(Context& context) const {
    const Tensor left = freshCopy(*a_), right = freshCopy(*b_);
    const Factor a{left, transposeA_, conjugateA_}, b{right, transposeB_, conjugateB_};
    Tensor out = freshCopy(*out_);
    switch (product_) {
    case Product::Spmv: return spmv(context, a, b, std::move(out), options_);
    case Product::Spmm: return spmm(context, a, b, std::move(out), options_);
    case Product::Sddmm: return sddmm(context, a, b, std::move(out), Sampling::Add, options_);
    case Product::Spgemm: return spgemm(context, a, b, std::move(out), {options_});
    case Product::Spmm24: return spmm24(context, a, b, std::move(out), Pruning::None, options_);
    default: return gemm(context, a, b, std::move(out), options_);
    }
  }

private:
  static Tensor store(Elements elements, ElementType type, const Format& format, bool transposed,
                      bool conjugated) {
    for (std::complex<double>& item : elements.items)
      item = conjugated ? std::conj(item) : item;
    if (elements.shape[1] == 1)
      elements.shape.pop_back();
    return tensorOf(transposed ? elements.transposed() : elements, type, format);
  }

  /// A mask's entries include the zeros that fill its blocks.
  void keepStoredEntries() {
    const Elements stored = elementsOf(
        {F32, out_->pattern(), Buffer::fromVector(std::vector<float>(out_->valueCount(), 1))});
    for (std::size_t i = 0; i < stored.items.size(); ++i)
      expected_.items[i] *= stored.items[i];
  }

  Product product_;
  bool transposeA_, transposeB_, conjugateA_, conjugateB_;
  ProductSpec options_;
  std::optional<Tensor> a_, b_, out_;
  Elements expected_;
};

bool isFound(std::string_view name) {
  return std::ranges::any_of(surveyLibraries(), [&](const LibraryStatus& library) {
    return library.name == name && library.found;
  });
}

/// One cell of the table. Elsewhere than on a GPU, each case takes one of the transfer modes.
void checkCell(Context& context, Product product, Types types, bool onGpu) {
  constexpr std::array kTransfers = {TransferMode::RegularDma, TransferMode::PinnedDma,
                                     TransferMode::ZeroCopy};
  unsigned seed = 1000 * static_cast<int>(types.input) + 100 * static_cast<int>(types.output);
  for (const bool transposed : {false, true}) {
    for (const auto& [name, format] : formatsOf(product, transposed)) {
      const Case sample(product, format, types, transposed, ++seed);
      for (const auto kernels : {KernelChoice::Auto, KernelChoice::Native, KernelChoice::Vendor}) {
        for (int pass = 0; pass < (onGpu ? 3 : 1); ++pass) {
          const int transfer = (seed + static_cast<int>(kernels) + pass) % 3;
          context.options().kernels = kernels;
          context.options().transfer = kTransfers[transfer];
          ASSERT_EQ(elementsOf(sample.run(context)), sample.expected())
              << name << ", transposed " << transposed << ", kernels " << static_cast<int>(kernels)
              << ", transfer " << transfer << ", seed " << seed;
        }
      }
    }
  }
}

void checkRow(Device& device, Product product) {
  const Row& row = kRows[static_cast<int>(product)];
  const bool onGpu = device.kind() == DeviceKind::Cuda;
  for (std::size_t column = 0; column < std::size(kTypes); ++column) {
    const Types types = kTypes[column];
    SCOPED_TRACE(concat(types.input, " to ", types.output));
    std::string remarks;
    Context context(device, {.onRemark = [&](const std::string& text) { remarks += text + "\n"; }});
    checkCell(context, product, types, onGpu);
    context.queue().synchronize();
    if (onGpu) {
      const bool staysOnLibrary = row.taken[column] == 'y' && isFound(row.library);
      EXPECT_EQ(remarks.find("fell back") == std::string::npos, staysOnLibrary) << remarks;
    }
  }
}

TEST_P(SupportTable, Spmv) { checkRow(context().device(), Product::Spmv); }
TEST_P(SupportTable, Spmm) { checkRow(context().device(), Product::Spmm); }
TEST_P(SupportTable, Sddmm) { checkRow(context().device(), Product::Sddmm); }
TEST_P(SupportTable, Spgemm) { checkRow(context().device(), Product::Spgemm); }
TEST_P(SupportTable, Spmm24) { checkRow(context().device(), Product::Spmm24); }
TEST_P(SupportTable, Gemm) { checkRow(context().device(), Product::Gemm); }

TEST(SupportPage, ShowsTheTableThatIsTested) {
  std::ifstream file("docs/support.md");
  if (!file)
    GTEST_SKIP() << "docs/support.md is not in the working directory";
  std::string table = "| Factors | Output |";
  for (const Row& row : kRows)
    table += concat(" ", row.name, " |");
  table += "\n|---|---|---|---|---|---|---|---|\n";
  for (std::size_t column = 0; column < std::size(kTypes); ++column) {
    table += concat("| `", kTypes[column].input, "` | `", kTypes[column].output, "` |");
    for (const Row& row : kRows)
      table += concat(" ", row.taken[column] == 'y' ? row.library : "falls back", " |");
    table += "\n";
  }
  EXPECT_THAT(std::string(std::istreambuf_iterator<char>(file), {}), ::testing::HasSubstr(table));
}

}  // namespace
}  // namespace spargo::testing
