#include "runtime/cpu/edges/kernels.h"

#include <array>

#include "runtime/cpu/products/rows.h"
#include "runtime/kernels/edge_attention_rules.h"

namespace spargo::cpu {
namespace {

struct Memory {
  template <typename T>
  static T* at(DevicePtr data) {
    return address<T>(data);
  }
};

/// One thread holds a head's whole slab.
template <typename T>
struct Thread : edge::HeadOf<Memory, T> {
  using Real = SumOf<T>;
  using Part = std::array<Real, edge::kSlabWidth>;

  int count() const { return this->pass.width; }
  static bool isFirst() { return true; }
  static Real sum(Real own) { return own; }

  void load(edge::Features features, int node, Part& part) const {
    const T* items = this->slabOf(features, node);
    const int width = this->widthOf(features);
    for (int k = 0; k < width; ++k)
      part[k] = numericCast<Real>(items[k]);
    for (int k = width; k < count(); ++k)
      part[k] = 0;
  }

  void store(edge::Features features, int node, const Part& part) const {
    T* items = this->slabOf(features, node);
    for (int k = 0, width = this->widthOf(features); k < width; ++k)
      items[k] = numericCast<T>(part[k]);
  }
};

struct Runner {
  const CsrOperand& edges;
  EdgePass pass;

  template <typename Rule, typename Work>
  void run(const Work& work) const {
    forEachRowRange(edges, std::int64_t{pass.heads} * pass.width,
                    [&](std::int64_t first, std::int64_t end) {
                      Rule rule{{}, work};
                      rule.team.pass = pass;
                      for (auto row = static_cast<int>(first); row < end; ++row)
                        for (rule.team.head = 0; rule.team.head < pass.heads; ++rule.team.head)
                          walkRow(rule, row);
                    });
  }

  template <typename Rule>
  void walkRow(const Rule& rule, int row) const {
    const CsrArrays<std::int32_t, std::int32_t> arrays(edges);
    const int first = arrays.positions[row], end = arrays.positions[row + 1];
    typename Rule::Own own;
    typename Rule::State state;
    rule.begin(row, own, state);
    if constexpr (Rule::kBatch > 0) {
      for (int entry = first; entry < end; ++entry) {
        typename Rule::Fetched fetched;
        rule.fetch(arrays.values[entry], arrays.coordinates[entry], fetched);
        rule.take(row, arrays.values[entry], arrays.coordinates[entry], own, fetched, state);
      }
    }
    rule.finish(row, end - first, state);
  }
};

class CpuEdgeKernels : public EdgeKernels {
public:
  void walk(Context& context, const CsrOperand& edges, EdgePass pass,
            const EdgeWork& work) override {
    ++context.stats().launches;
    edge::runRule<Thread>(pass.type, work, Runner{edges, pass});
  }
};

}  // namespace

EdgeKernels& edgeKernels() {
  static CpuEdgeKernels kernels;
  return kernels;
}

}  // namespace spargo::cpu
