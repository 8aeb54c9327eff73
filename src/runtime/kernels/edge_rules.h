// What each pass of kernels/edges.h does for one row and one head, on any device.
//
// A rule `begin`s a row, `fetch`es and `take`s each edge, and `finish`es. A long row may be cut
// into pieces, whose States are then merged. `Team` is the lanes that share the features: each
// holds a `Part` of `count()` of them as `Real`, and `sum` adds a number over the lanes.
#pragma once

#include <cmath>
#include <limits>

#include "runtime/kernels/edges.h"
#include "runtime/kernels/folding.h"

namespace spargo::edge {

struct Nothing {};

/// The part of a Team that is the same on every device. `Memory` is as for ArrayAccess.
template <typename Memory, typename T>
struct HeadOf {
  using Real = SumOf<T>;

  EdgePass pass;
  int head;

  static SPARGO_HOST_DEVICE Real rounded(Real number) {
    return numericCast<Real>(numericCast<T>(number));
  }

  /// An array with one number for each item and head: of T, or for `sumAt` of Real.
  SPARGO_HOST_DEVICE Real number(DevicePtr array, int item) const {
    return numericCast<Real>(Memory::template at<const T>(array)[placeOf(item)]);
  }
  SPARGO_HOST_DEVICE void setNumber(DevicePtr array, int item, Real number) const {
    Memory::template at<T>(array)[placeOf(item)] = numericCast<T>(number);
  }
  SPARGO_HOST_DEVICE Real& sumAt(DevicePtr array, int item) const {
    return Memory::template at<Real>(array)[placeOf(item)];
  }

  SPARGO_HOST_DEVICE T* slabOf(Features features, int node) const {
    return Memory::template at<T>(features.data) + placeOf(node) * features.width +
           pass.firstFeature;
  }
  /// How many of the features lie in the pass's slab.
  SPARGO_HOST_DEVICE int widthOf(Features features) const {
    const std::int64_t left = features.width - pass.firstFeature;
    return left < pass.width ? static_cast<int>(left) : pass.width;
  }
  SPARGO_HOST_DEVICE std::int64_t placeOf(int item) const {
    return std::int64_t{item} * pass.heads + head;
  }
};

template <typename Team>
struct Rule {
  using Real = typename Team::Real;
  using Part = typename Team::Part;
  /// How many edges a GPU fetches before it takes them. 0 if the rule looks at none.
  static constexpr int kBatch = 4;

  Team team;

  template <typename Body>
  SPARGO_HOST_DEVICE void forEach(Body body) const {
    const int count = team.count();
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int k = 0; k < count; ++k)
      body(k);
  }

  SPARGO_HOST_DEVICE void fill(Part& part, Real value) const {
    forEach([&](int k) { part[k] = value; });
  }

  SPARGO_HOST_DEVICE Real dot(const Part& a, const Part& b) const {
    Real sum = 0;
    forEach([&](int k) { sum += a[k] * b[k]; });
    return team.sum(sum);
  }

  SPARGO_HOST_DEVICE Real weightOf(DevicePtr weights, int edge) const {
    return weights.bits != 0 ? team.number(weights, edge) : 1;
  }

  /// Zeroes the features that the gate does not admit.
  SPARGO_HOST_DEVICE void admit(const Gate& gate, int row, int column, int edge, Part& part) const {
    if (gate.inputs.data.bits == 0)
      return;
    Part inputs, results;
    team.load(gate.inputs, gate.isReversed ? row : column, inputs);
    team.load(gate.results, gate.isReversed ? column : row, results);
    const Real weight = weightOf(gate.weights, edge);
    forEach(
        [&](int k) { part[k] = Team::rounded(weight * inputs[k]) == results[k] ? part[k] : 0; });
  }
};

template <typename Team>
struct SumRule : Rule<Team> {
  using Real = typename Team::Real;
  using Part = typename Team::Part;
  using Rule<Team>::team;
  using Own = Nothing;
  using State = Part;
  struct Fetched {
    Part features;
    Real weight;
  };

  const Sum& work;

  SPARGO_HOST_DEVICE void begin(int, Own&, State& folded) const {
    constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
    this->fill(folded, work.fold == Fold::Min   ? kInfinity
                       : work.fold == Fold::Max ? -kInfinity
                                                : 0);
  }
  SPARGO_HOST_DEVICE void fetch(int column, int edge, Fetched& fetched) const {
    team.load(work.in, column, fetched.features);
    fetched.weight = this->weightOf(work.weights, edge);
  }
  SPARGO_HOST_DEVICE void take(int row, int column, int edge, const Own&, Fetched& fetched,
                               State& folded) const {
    this->admit(work.gate, row, column, edge, fetched.features);
    add(folded, fetched.weight, fetched.features);
  }
  SPARGO_HOST_DEVICE void merge(State& folded, const State& other) const { add(folded, 1, other); }
  SPARGO_HOST_DEVICE void finish(int row, int degree, State& folded) const {
    if (degree == 0)
      this->fill(folded, 0);
    else if (work.isMean)
      this->forEach([&](int k) { folded[k] /= degree; });
    team.store(work.out, row, folded);
  }

  SPARGO_HOST_DEVICE void add(State& folded, Real weight, const Part& terms) const {
    if (work.fold == Fold::Add)
      this->forEach([&](int k) { folded[k] += weight * terms[k]; });
    else if (work.fold == Fold::Min)
      this->forEach([&](int k) { folded[k] = fold(folded[k], weight * terms[k], {Fold::Min}); });
    else
      this->forEach([&](int k) { folded[k] = fold(folded[k], weight * terms[k], {Fold::Max}); });
  }
};

template <typename Team>
struct DotsRule : Rule<Team> {
  using Real = typename Team::Real;
  using Part = typename Team::Part;
  using Rule<Team>::team;
  using Own = Part;
  using State = Nothing;
  using Fetched = Part;

  const Dots& work;

  SPARGO_HOST_DEVICE void begin(int row, Own& left, State&) const {
    team.load(work.left, row, left);
  }
  SPARGO_HOST_DEVICE void fetch(int column, int, Fetched& right) const {
    team.load(work.right, column, right);
  }
  SPARGO_HOST_DEVICE void take(int row, int column, int edge, const Own& left, Fetched& right,
                               State&) const {
    this->admit(work.gate, row, column, edge, right);
    const Real dot = this->dot(left, right);
    if (team.isFirst())
      team.setNumber(work.out, edge,
                     team.pass.firstFeature > 0 ? team.number(work.out, edge) + dot : dot);
  }
  SPARGO_HOST_DEVICE void merge(State&, const State&) const {}
  SPARGO_HOST_DEVICE void finish(int, int, State&) const {}
};

}  // namespace spargo::edge
