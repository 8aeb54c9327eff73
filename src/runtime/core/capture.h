// What a graph that the caller captures needs of Spargo's for as long as it can be replayed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string_view>

#include "runtime/core/plans.h"
#include "runtime/core/stream.h"
#include "runtime/core/visit.h"

namespace spargo {

/// A queue makes one for each graph, which owns it. Buffers, plans and contexts hand it whatever
/// they give to a kernel, so kernels need not know of it. For the visiting thread alone.
class Capture {
public:
  /// The capture that this thread's visit takes part in, even during an interlude.
  static Capture* underWay() noexcept;
  /// The capture that this thread's work on the queue would now be recorded in.
  static Capture* recording(const Queue& queue) noexcept;
  /// Throws the error that says why a graph cannot have this.
  [[noreturn]] static void refuse(std::string_view what);

  /// For when the graph is destroyed. It calls no driver, so the driver's own thread may call it.
  static void retire(std::shared_ptr<Capture> capture) noexcept;
  /// Frees what those captures held.
  static void releaseRetired() noexcept;

  /// Never 0, and never that of another capture.
  std::uint64_t id() const { return id_; }

  void keep(std::shared_ptr<const void> object) { kept_.insert(std::move(object)); }

  /// Keeps memory that only the graph's own work fills, and that can therefore be used again.
  void keepForReuse(DeviceMemory& memory);
  /// Such memory that nobody holds any more. Empty if there is none of this size.
  DeviceMemory reuse(std::size_t bytes) const;

  /// The graph's own plans in place of `eager`, from which they take each plan as it is asked for.
  /// A plan may hold a copy of values, so each version of constant values has its own.
  Plans& plansFor(const std::shared_ptr<Plans>& eager, std::uint64_t valuesVersion);

private:
  using PlansByVersion = std::map<std::uint64_t, std::unique_ptr<Plans>>;

  static std::uint64_t nextId() noexcept;

  const std::uint64_t id_ = nextId();
  std::set<std::shared_ptr<const void>, std::owner_less<>> kept_;
  std::multimap<std::size_t, std::weak_ptr<DeviceMemory>> reusable_;
  std::map<std::weak_ptr<Plans>, PlansByVersion, std::owner_less<>> plans_;
};

/// If this thread is capturing a graph, the object lives at least as long as that.
void keepForGraph(std::shared_ptr<const void> object);

}  // namespace spargo
