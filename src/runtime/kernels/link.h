// Messages from one device's memory straight to another's.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "runtime/core/context.h"
#include "support/element_type.h"

namespace spargo {

/// The bytes of an array that go to one rank, or come from it.
struct Portion {
  int peer;
  std::size_t offset, bytes;
};

/// Its work follows that of the context's stream.
class Link {
public:
  virtual ~Link() = default;

  /// The stream does not wait for the messages until `finish`.
  virtual void start(Context& context, DevicePtr from, std::span<const Portion> sends, DevicePtr to,
                     std::span<const Portion> receives) = 0;
  virtual void finish(Context& context) = 0;

  struct Addends {
    ElementType type;  ///< f32, f64, i32 or i64.
    DevicePtr from, to;
    std::size_t count;
  };
  /// The sums over all ranks, as one collective.
  virtual void add(Context& context, std::span<const Addends> arrays) = 0;
};

class LinkKernels {
public:
  using Ticket = std::array<std::byte, 128>;

  virtual ~LinkKernels() = default;

  /// The same on every rank that has this very card. Empty if there can be no link.
  virtual std::string cardOf(Context& context) = 0;
  /// One rank makes it, and all connect with it.
  virtual Ticket newTicket() = 0;
  virtual std::unique_ptr<Link> connect(Context& context, const Ticket& ticket, int rank,
                                        int size) = 0;
};

}  // namespace spargo
