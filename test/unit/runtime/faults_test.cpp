// Every operation of the runtime, with each of its steps failing in turn.
#include <array>

#include "runtime/ops/products/attention.h"
#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/assemble.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/indexing.h"
#include "runtime/ops/structure/order.h"
#include "runtime/ops/structure/slices.h"
#include "testing/device_test.h"
#include "testing/fault_sweep.h"
#include "testing/format_samples.h"

namespace spargo::testing {
namespace {

using enum ElementType;

SPARGO_DEVICE_SUITE(Faults);

Tensor dense(Shape shape, ElementType type = F32) {
  return tensorOf(randomElements(std::move(shape), 1, 1), type);
}

Tensor sparse(Shape shape, const Format& format, unsigned seed = 2, ElementType type = F32) {
  return tensorOf(randomElements(std::move(shape), 0.3, seed), type, format);
}

/// With Spargo's kernels and, on a GPU, with the vendor's.
template <typename Work>
void sweepProduct(Context& context, const Tensors& inputs, const Work& work) {
  const auto one = [&](Context& on, const Tensors& in) { return Tensors{work(on, in)}; };
  Options options = context.options();
  options.kernels = KernelChoice::Native;
  sweepFaults(context.device(), options, inputs, one);
  if (context.device().kind() != DeviceKind::Cuda)
    return;
  SCOPED_TRACE("--kernels vendor");
  options.kernels = KernelChoice::Vendor;
  sweepFaults(context.device(), options, inputs, one);
}

TEST_P(Faults, InSpmvUnderEachTransferMode) {
  using enum TransferMode;
  for (const TransferMode mode : {RegularDma, PinnedDma, ZeroCopy}) {
    context().options().transfer = mode;
    sweepProduct(context(), {sparse({12, 18}, Format::csr()), dense({18}), dense({12})},
                 [](Context& on, const Tensors& in) { return spmv(on, {in[0]}, {in[1]}, in[2]); });
  }
}

TEST_P(Faults, InATransposedSpmvThatComesBack) {
  sweepProduct(context(), {sparse({12, 12}, Format::csr()), dense({12})},
               [](Context& on, const Tensors& in) {
                 const Tensor first = spmv(on, {in[0], true}, {in[1]}, in[1]);
                 return spmvDot(on, {in[0], true}, {first}, in[1], first).second;
               });
}

TEST_P(Faults, InSpmmOnBlocksOfAnotherType) {
  sweepProduct(context(),
               {sparse({12, 18}, Format::bsr(2, 3), 2, F16), dense({18, 5}), dense({12, 5})},
               [](Context& on, const Tensors& in) { return spmm(on, {in[0]}, {in[1]}, in[2]); });
}

TEST_P(Faults, InSddmm) {
  sweepProduct(context(), {dense({12, 8}), dense({8, 18}), sparse({12, 18}, Format::coo())},
               [](Context& on, const Tensors& in) {
                 return sddmm(on, {in[0]}, {in[1]}, in[2], Sampling::Add);
               });
}

TEST_P(Faults, InAnAccumulatingSpgemm) {
  sweepProduct(context(), {sparse({12, 12}, Format::csr()), sparse({12, 12}, Format::csr(), 3)},
               [](Context& on, const Tensors& in) { return spgemm(on, {in[0]}, {in[1]}, in[1]); });
}

TEST_P(Faults, InAMaskedSpgemm) {
  sweepProduct(context(), {sparse({12, 12}, Format::csr())}, [](Context& on, const Tensors& in) {
    return maskedSpgemm(on, {in[0]}, {in[0]}, in[0]);
  });
}

TEST_P(Faults, InATwoOfFourProduct) {
  // Otherwise each attempt would time all of cuSPARSELt's algorithms.
  context().options().deterministic = true;
  sweepProduct(context(), {dense({17, 20}, F16), dense({20, 3}, F16), dense({17, 3}, F16)},
               [](Context& on, const Tensors& in) {
                 return spmm24(on, {in[0]}, {in[1]}, in[2], Pruning::PruneAndCheck);
               });
}

TEST_P(Faults, InADenseProduct) {
  sweepProduct(context(), {dense({9, 9})},
               [](Context& on, const Tensors& in) { return gemm(on, {in[0]}, {in[0]}, in[0]); });
}

TEST_P(Faults, InAttention) {
  sweepFaults(context().device(), {}, {sparse({12, 12}, Format::csr()), dense({12, 4})},
              [](Context& on, const Tensors& in) {
                return Tensors{attention(on, in[0], {in[1]}, {in[1], true}, {in[1]}, in[1],
                                         {.weighting = Weighting::Softmax})};
              });
}

TEST_P(Faults, InConversions) {
  sweepFaults(context().device(), {}, {tensorOf(randomElements({6, 12}, 0.3, 2), F32)},
              [](Context& on, const Tensors& in) {
                const Tensor rows = convert(on, in[0], Format::csr());
                const Tensor turned = transpose(on, rows, std::array{1, 0}, Format::dcsr());
                return Tensors{turned, convert(on, castValues(on, turned, F64), Format::dense())};
              });
}

TEST_P(Faults, InAssemblingUnsortedArrays) {
  using Ints = std::vector<std::int32_t>;
  const Tensors arrays = {denseTensor({3}, Ints{0, 3, 4}), denseTensor({4}, Ints{2, 0, 2, 1}),
                          denseTensor<float>({4}, {3, 1, 10, 5})};
  sweepFaults(context().device(), {}, arrays, [](Context& on, const Tensors& in) {
    return Tensors{assemble(on, F32, {2, 3}, Format::csr(), {{}, {in[0].values(), in[1].values()}},
                            in[2].values())};
  });
}

TEST_P(Faults, InSlicingAndJoining) {
  for (const Format& format : {Format::dense(), Format::csr(), Format::dcsr()})
    sweepFaults(context().device(), {}, {sparse({8, 9}, format)},
                [&](Context& on, const Tensors& in) {
                  const Tensor part = slice(on, in[0], {{1, 7}, {4, 3}, {2, -2}}, format);
                  const Tensors both{in[0], insertSlice(on, part, in[0], {0, 0}, {1, 1})};
                  return Tensors{reshape(on, concatenate(on, both, 1, format), {16, 9}, format)};
                });
}

TEST_P(Faults, InGatheringAndScattering) {
  const Tensor indices = denseTensor({4}, std::vector<std::int32_t>{5, -1, 0, 5});
  for (const Format& format : {Format::dense(), Format::csr()})
    sweepFaults(context().device(), {}, {sparse({8, 9}, format), indices},
                [&](Context& on, const Tensors& in) {
                  const Indexing columns{{&in[1], 1}, 1, true};
                  return Tensors{
                      scatter(on, gather(on, in[0], columns, format), in[0], columns, {Fold::Max})};
                });
}

TEST_P(Faults, InSortingAndInBuildingTwice) {
  sweepFaults(context().device(), {}, {dense({20})}, [](Context& on, const Tensors& in) {
    const Tensors where{sort(on, in[0], false, false).second, sort(on, in[0], true, false).second};
    const auto build = [&] {
      return buildFromEntries(on, in[0], where, {20, 20}, Format::csr(), {});
    };
    return Tensors{build(), build()};
  });
}

TEST_P(Faults, WhileALargeMatrixIsPlanned) {
  if (!onGpu())
    GTEST_SKIP() << "only a GPU repacks matrices";
  constexpr std::int64_t kRows = 160'000, kBand = 8;
  EntryList band{
      {kRows, kRows}, {{}, {}}, F32, Buffer::fromVector(std::vector(kRows * kBand, 2.F))};
  for (std::int64_t entry = 0; entry < kRows * kBand; ++entry) {
    band.coordinates[0].push_back(entry / kBand);
    band.coordinates[1].push_back((entry / kBand + entry % kBand) % kRows);
  }
  sweepFaults(context().device(), {}, {fromEntries(band, Format::csr()), dense({kRows})},
              [](Context& on, const Tensors& in) {
                return Tensors{spmv(on, {in[0]}, {in[1]}, in[1], {.repeated = true})};
              });
}

}  // namespace
}  // namespace spargo::testing
