// The rules of attention over edges, in the manner of edge_rules.h.
#pragma once

#include <type_traits>

#include "runtime/kernels/edge_rules.h"

namespace spargo::edge {

/// With `kIsScalar` a query and a key are one number each, which every lane holds.
template <typename Team, bool kIsScalar>
struct ScoringRule : Rule<Team> {
  using Real = typename Team::Real;
  using Part = typename Team::Part;
  using Rule<Team>::team;
  struct Single {
    Real item;
    SPARGO_HOST_DEVICE Real& operator[](int) { return item; }
    SPARGO_HOST_DEVICE Real operator[](int) const { return item; }
  };
  using Key = std::conditional_t<kIsScalar, Single, Part>;
  static constexpr int kBatch = kIsScalar ? 4 : 2;

  template <typename Body>
  SPARGO_HOST_DEVICE void forEachKey(Body body) const {
    if constexpr (kIsScalar)
      body(0);
    else
      this->forEach(body);
  }
  SPARGO_HOST_DEVICE void loadKey(Features keys, int node, Key& key) const {
    if constexpr (kIsScalar)
      key[0] = team.number(keys.data, node);
    else
      team.load(keys, node, key);
  }
  SPARGO_HOST_DEVICE void storeKey(Features keys, int node, const Key& key) const {
    if constexpr (!kIsScalar)
      team.store(keys, node, key);
    else if (team.isFirst())
      team.setNumber(keys.data, node, key[0]);
  }
  SPARGO_HOST_DEVICE void loadVector(const Attention& work, Key& vector) const {
    if (work.vector.data.bits != 0)
      loadKey(work.vector, 0, vector);
    else
      forEachKey([&](int k) { vector[k] = 1; });
  }

  SPARGO_HOST_DEVICE Real score(const Attention& work, const Key& vector, const Key& a,
                                const Key& b) const {
    const auto number = static_cast<Real>(work.number);
    Real sum = 0;
    if (work.isAdditive)
      forEachKey([&](int k) { sum += vector[k] * (a[k] + b[k] > 0 ? 1 : number) * (a[k] + b[k]); });
    else
      forEachKey([&](int k) { sum += a[k] * b[k]; });
    return (kIsScalar ? sum : team.sum(sum)) * (work.isAdditive ? 1 : number);
  }

  /// Adds what the gradient of a score gives to that of its `own` operand.
  SPARGO_HOST_DEVICE void addSlope(const Attention& work, Real ofScore, const Key& own,
                                   const Key& other, Key& ofOwn) const {
    const Real scaled = ofScore * static_cast<Real>(work.number);
    if (work.isAdditive)
      forEachKey([&](int k) { ofOwn[k] += own[k] + other[k] > 0 ? ofScore : scaled; });
    else
      forEachKey([&](int k) { ofOwn[k] += scaled * other[k]; });
  }
};

template <typename Team, bool kIsScalar>
struct AttentionRule : ScoringRule<Team, kIsScalar> {
  using Base = ScoringRule<Team, kIsScalar>;
  using Real = typename Team::Real;
  using Part = typename Team::Part;
  using Key = typename Base::Key;
  using Rule<Team>::team;
  struct Own {
    Key query, vector;
  };
  /// Weights are held relative to the largest score so far.
  struct State {
    Part sums;
    Real total, peak;
  };
  struct Fetched {
    Key key;
    Part value;
    Real factor;
  };

  const Attention& work;

  SPARGO_HOST_DEVICE void begin(int row, Own& own, State& state) const {
    this->loadKey(work.queries, row, own.query);
    this->loadVector(work, own.vector);
    this->fill(state.sums, 0);
    state.total = 0;
    state.peak = std::numeric_limits<Real>::lowest();
  }
  SPARGO_HOST_DEVICE void fetch(int column, int edge, Fetched& fetched) const {
    this->loadKey(work.keys, column, fetched.key);
    team.load(work.values, column, fetched.value);
    fetched.factor = this->weightOf(work.factors, edge);
  }
  SPARGO_HOST_DEVICE void take(int, int, int, const Own& own, Fetched& fetched,
                               State& state) const {
    add(state, this->score(work, own.vector, own.query, fetched.key), 1, fetched.factor,
        fetched.value);
  }
  SPARGO_HOST_DEVICE void merge(State& state, const State& other) const {
    add(state, other.peak, other.total, 1, other.sums);
  }
  SPARGO_HOST_DEVICE void finish(int row, int degree, State& state) const {
    const Real scale = degree == 0 ? 0 : 1 / state.total;
    this->forEach([&](int k) { state.sums[k] *= scale; });
    team.store(work.out, row, state.sums);
    if (team.isFirst())
      team.sumAt(work.logSums, row) = degree == 0 ? 0 : state.peak + std::log(state.total);
  }

  SPARGO_HOST_DEVICE void add(State& state, Real peak, Real total, Real factor,
                              const Part& sums) const {
    const bool rises = peak > state.peak;
    const Real ratio = std::exp(rises ? state.peak - peak : peak - state.peak);
    const Real kept = rises ? ratio : 1, added = rises ? 1 : ratio, weight = added * factor;
    this->forEach([&](int k) { state.sums[k] = kept * state.sums[k] + weight * sums[k]; });
    state.total = kept * state.total + added * total;
    state.peak = rises ? peak : state.peak;
  }
};

template <typename Team>
struct RowDotsRule : Rule<Team> {
  using Own = Nothing;
  using State = Nothing;
  static constexpr int kBatch = 0;

  const Gradient& work;

  SPARGO_HOST_DEVICE void begin(int, Own&, State&) const {}
  SPARGO_HOST_DEVICE void merge(State&, const State&) const {}
  SPARGO_HOST_DEVICE void finish(int row, int, State&) const {
    typename Team::Part out, gradient;
    this->team.load(work.out, row, out);
    this->team.load(work.gradient, row, gradient);
    if (const auto dot = this->dot(out, gradient); this->team.isFirst())
      this->team.sumAt(work.rowDots, row) = dot;
  }
};

/// It walks the reversed edges, so its own node is a column.
template <typename Team, bool kIsScalar>
struct ColumnGradientsRule : ScoringRule<Team, kIsScalar> {
  using Base = ScoringRule<Team, kIsScalar>;
  using Real = typename Team::Real;
  using Part = typename Team::Part;
  using Key = typename Base::Key;
  using Rule<Team>::team;
  struct Own {
    Key key, vector;
    Part value;
  };
  struct State {
    Key ofKey;
    Part ofValue;
  };
  struct Fetched {
    Key query;
    Part gradient;
    Real factor, logSum, rowDot;
  };
  static constexpr int kBatch = 2;

  const Gradient& work;

  SPARGO_HOST_DEVICE void begin(int column, Own& own, State& state) const {
    this->loadKey(work.keys, column, own.key);
    this->loadVector(work, own.vector);
    team.load(work.values, column, own.value);
    this->forEachKey([&](int k) { state.ofKey[k] = 0; });
    this->fill(state.ofValue, 0);
  }
  SPARGO_HOST_DEVICE void fetch(int row, int edge, Fetched& fetched) const {
    this->loadKey(work.queries, row, fetched.query);
    team.load(work.gradient, row, fetched.gradient);
    fetched.factor = this->weightOf(work.factors, edge);
    fetched.logSum = team.sumAt(work.logSums, row);
    fetched.rowDot = team.sumAt(work.rowDots, row);
  }
  SPARGO_HOST_DEVICE void take(int, int, int edge, const Own& own, Fetched& fetched,
                               State& state) const {
    const Real weight =
        std::exp(this->score(work, own.vector, fetched.query, own.key) - fetched.logSum);
    const Real ofScore =
        weight * (fetched.factor * this->dot(fetched.gradient, own.value) - fetched.rowDot);
    const Real applied = weight * fetched.factor;
    this->forEach([&](int k) { state.ofValue[k] += applied * fetched.gradient[k]; });
    this->addSlope(work, ofScore, own.key, fetched.query, state.ofKey);
    if (team.isFirst())
      team.sumAt(work.ofScores, edge) = ofScore;
  }
  SPARGO_HOST_DEVICE void merge(State& state, const State& other) const {
    this->forEachKey([&](int k) { state.ofKey[k] += other.ofKey[k]; });
    this->forEach([&](int k) { state.ofValue[k] += other.ofValue[k]; });
  }
  SPARGO_HOST_DEVICE void finish(int column, int, State& state) const {
    this->storeKey(work.ofKeys, column, state.ofKey);
    team.store(work.ofValues, column, state.ofValue);
  }
};

template <typename Team, bool kIsScalar>
struct RowGradientsRule : ScoringRule<Team, kIsScalar> {
  using Base = ScoringRule<Team, kIsScalar>;
  using Own = typename Base::Key;
  using State = Own;
  struct Fetched {
    Own key;
    typename Base::Real ofScore;
  };
  static constexpr int kBatch = 4;

  const Gradient& work;

  SPARGO_HOST_DEVICE void begin(int row, Own& query, State& ofQuery) const {
    this->loadKey(work.queries, row, query);
    this->forEachKey([&](int k) { ofQuery[k] = 0; });
  }
  SPARGO_HOST_DEVICE void fetch(int column, int edge, Fetched& fetched) const {
    this->loadKey(work.keys, column, fetched.key);
    fetched.ofScore = this->team.sumAt(work.ofScores, edge);
  }
  SPARGO_HOST_DEVICE void take(int, int, int, const Own& query, Fetched& fetched,
                               State& ofQuery) const {
    this->addSlope(work, fetched.ofScore, query, fetched.key, ofQuery);
  }
  SPARGO_HOST_DEVICE void merge(State& ofQuery, const State& other) const {
    this->forEachKey([&](int k) { ofQuery[k] += other[k]; });
  }
  SPARGO_HOST_DEVICE void finish(int row, int, State& ofQuery) const {
    this->storeKey(work.ofQueries, row, ofQuery);
  }
};

template <typename Work, typename Team, bool kIsScalar>
using RuleFor = std::conditional_t<
    std::is_same_v<Work, Attention>, AttentionRule<Team, kIsScalar>,
    std::conditional_t<std::is_same_v<Work, ColumnGradients>, ColumnGradientsRule<Team, kIsScalar>,
                       RowGradientsRule<Team, kIsScalar>>>;

template <typename Team, typename Work, typename Runner>
void runRule(const Work& work, const Runner& runner) {
  if constexpr (std::is_same_v<Work, Sum>)
    runner.template run<SumRule<Team>>(work);
  else if constexpr (std::is_same_v<Work, Dots>)
    runner.template run<DotsRule<Team>>(work);
  else if constexpr (std::is_same_v<Work, RowDots>)
    runner.template run<RowDotsRule<Team>>(work);
  else if (work.keys.width == 1)
    runner.template run<RuleFor<Work, Team, true>>(work);
  else
    runner.template run<RuleFor<Work, Team, false>>(work);
}

/// Calls `runner.run<TheRule>(theWork)`, with a Team<T> for the element type T.
template <template <typename> class Team, typename Runner>
void runRule(ElementType type, const EdgeWork& anyWork, const Runner& runner) {
  std::visit(
      [&](const auto& work) {
        switch (type) {
        case ElementType::F16: return runRule<Team<Half>>(work, runner);
        case ElementType::BF16: return runRule<Team<BFloat16>>(work, runner);
        case ElementType::F32: return runRule<Team<float>>(work, runner);
        default: return runRule<Team<double>>(work, runner);
        }
      },
      anyWork);
}

}  // namespace spargo::edge
