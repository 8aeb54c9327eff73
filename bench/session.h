// One run of the benchmark: what was asked for, the matrices, and the results so far.
#pragma once

#include <future>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bench/matrices.h"
#include "bench/report.h"
#include "runtime/core/context.h"

namespace spargo::bench {

/// A list that is empty leaves the choice to each product.
struct Settings {
  std::vector<std::string> matrices;
  std::vector<ElementType> types;
  std::vector<std::int64_t> widths;
  bool columnMajor = false;
};

class Session {
public:
  Session(Context& context, Settings settings);

  Context& context() const { return context_; }
  bool onGpu() const { return context_.device().kind() == DeviceKind::Cuda; }
  const Settings& settings() const { return settings_; }
  const Report& report() const { return report_; }

  /// The matrices that were asked for; the arguments are the product's own two sets. Each is made
  /// once a run.
  std::vector<Matrix> matrices(std::span<const std::string_view> generated,
                               std::span<const std::string_view> applied);

  /// Whether the standard set was asked for, which products without a sparse matrix belong to.
  bool wantsStandardCases() const;

  void add(Result result) { report_.results.push_back(std::move(result)); }

private:
  Context& context_;
  Settings settings_;
  Report report_;
  std::map<std::string, std::shared_future<Matrix>> loaded_;
};

}  // namespace spargo::bench
