// The processes that run one program, and the ways in which they talk. All ranks must call a method
// together, unless it only tells about this one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/core/buffer.h"
#include "runtime/kernels/link.h"
#include "spargo/distributed.h"
#include "support/function_ref.h"

namespace spargo {

/// Where each rank's part of a dimension begins, and then where the last ends.
using Bounds = std::vector<std::int64_t>;

class Ranks {
public:
  explicit Ranks(const SpargoTransport& transport);

  int rank() const { return transport_.rank; }
  int size() const { return transport_.size; }

  /// On the host. A rank may send to itself.
  void exchange(const void* from, std::span<const Portion> sends, void* to,
                std::span<const Portion> receives);

  /// `fold(lower, higher)` leaves in `lower` what it makes of two ranks' bytes. All ranks end with
  /// the same bytes.
  void reduce(std::span<std::byte> bytes, FunctionRef<void(std::byte*, const std::byte*)> fold);
  void add(std::span<std::int64_t> numbers);
  /// Each rank's number.
  std::vector<std::int64_t> gather(std::int64_t own);
  Bounds boundsOf(std::int64_t own);
  /// What each rank has for this one, given what this one has for each.
  std::vector<std::int64_t> transpose(std::span<const std::int64_t> numbers);
  std::string broadcast(int root, std::string bytes);

  /// Runs work in which ranks do not talk. If it fails on any, all fail with the first one's error.
  void together(FunctionRef<void()> work);

  /// The device for this rank, and its share of the host's threads.
  std::string claimResources(const std::string& wantedDevice);

  /// Lets devices talk directly, if each rank has a card of its own.
  void connect(Context& context);
  /// Null unless they can.
  Link* link() const { return link_.get(); }

  /// Between arrays on the context's device. `to` has its contents after `finish`.
  void start(Context& context, BufferRef from, std::span<const Portion> sends, BufferRef to,
             std::span<const Portion> receives);
  /// Does nothing unless an exchange is under way.
  void finish(Context& context);

  SpargoTraffic traffic{};

private:
  /// Host memory that a GPU copies to and from at full speed.
  struct Stage {
    std::byte* reserve(Device& device, std::size_t bytes);

    std::vector<std::byte> memory;
    std::unique_ptr<HostMapping> pinning;
    std::unique_ptr<Event> upload;
  };

  void post(const void* from, std::span<const Portion> sends, void* to,
            std::span<const Portion> receives);
  void awaitPosted();

  SpargoTransport transport_;
  bool hasPosted_ = false;
  std::unique_ptr<Link> link_;
  BufferRef sending_, receiving_;
  Stage outgoing_, incoming_;
};

/// Fails unless the context has joined some.
Ranks& ranksOf(const Context& context);

/// For items of `itemBytes` that lie rank by rank, so many for each. None is empty.
std::vector<Portion> portionsOf(std::span<const std::int64_t> counts, std::size_t itemBytes);

}  // namespace spargo
