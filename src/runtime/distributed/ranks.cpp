#include "runtime/distributed/ranks.h"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <set>
#include <thread>

#include "io/file_error.h"
#include "runtime/core/capture.h"

namespace spargo {
namespace {

void checkTransport(const char* error) {
  if (error != nullptr)
    fail(ErrorKind::Device, error);
}

void addMessages(std::vector<SpargoMessage>& messages, int peer, std::byte* data,
                 std::size_t bytes) {
  constexpr std::size_t kLongest = 1 << 30;
  for (std::size_t offset = 0; offset < bytes; offset += kLongest)
    messages.push_back(
        {peer, data + offset, static_cast<std::int64_t>(std::min(kLongest, bytes - offset))});
}

/// FNV-1a, as ranks need not share a C++ library.
std::int64_t hashOf(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text)
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return static_cast<std::int64_t>(hash);
}

}  // namespace

Ranks::Ranks(const SpargoTransport& transport) : transport_(transport) {
  require(rank() >= 0 && rank() < size() && transport.start && transport.finish,
          "a transport needs its functions, and a rank from 0 to below its size");
}

void Ranks::post(const void* from, std::span<const Portion> sends, void* to,
                 std::span<const Portion> receives) {
  awaitPosted();
  std::byte* own = nullptr;
  std::vector<SpargoMessage> outgoing, incoming;
  for (const auto [peer, offset, bytes] : receives) {
    std::byte* data = static_cast<std::byte*>(to) + offset;
    if (peer == rank())
      own = data;
    else
      addMessages(incoming, peer, data, bytes);
  }
  for (const auto [peer, offset, bytes] : sends) {
    auto* data = const_cast<std::byte*>(static_cast<const std::byte*>(from)) + offset;
    if (peer == rank())
      std::copy_n(data, bytes, own);
    else
      addMessages(outgoing, peer, data, bytes);
  }
  if (outgoing.empty() && incoming.empty())
    return;
  checkTransport(transport_.start(transport_.user, outgoing.data(),
                                  static_cast<int>(outgoing.size()), incoming.data(),
                                  static_cast<int>(incoming.size())));
  hasPosted_ = true;
}

void Ranks::awaitPosted() {
  if (std::exchange(hasPosted_, false))
    checkTransport(transport_.finish(transport_.user));
}

void Ranks::exchange(const void* from, std::span<const Portion> sends, void* to,
                     std::span<const Portion> receives) {
  post(from, sends, to, receives);
  awaitPosted();
}

void Ranks::reduce(std::span<std::byte> bytes,
                   FunctionRef<void(std::byte*, const std::byte*)> fold) {
  // Ranks past the last power of two hand their bytes to a partner, and get the result from it.
  const int paired = static_cast<int>(std::bit_floor<unsigned>(size()));
  const auto with = [&](int peer) { return std::array{Portion{peer, 0, bytes.size()}}; };
  if (rank() >= paired) {
    exchange(bytes.data(), with(rank() - paired), nullptr, {});
    exchange(nullptr, {}, bytes.data(), with(rank() - paired));
    return;
  }
  std::vector<std::byte> other(bytes.size());
  const bool hasPartner = rank() + paired < size();
  if (hasPartner) {
    exchange(nullptr, {}, other.data(), with(rank() + paired));
    fold(bytes.data(), other.data());
  }
  for (int distance = 1; distance < paired; distance *= 2) {
    const int peer = rank() ^ distance;
    exchange(bytes.data(), with(peer), other.data(), with(peer));
    if (peer < rank())
      std::ranges::swap_ranges(bytes, other);
    fold(bytes.data(), other.data());
  }
  if (hasPartner)
    exchange(bytes.data(), with(rank() + paired), nullptr, {});
}

void Ranks::add(std::span<std::int64_t> numbers) {
  reduce(std::as_writable_bytes(numbers), [&](std::byte* lower, const std::byte* higher) {
    for (std::size_t i = 0; i < numbers.size(); ++i)
      reinterpret_cast<std::int64_t*>(lower)[i] += reinterpret_cast<const std::int64_t*>(higher)[i];
  });
}

std::vector<std::int64_t> Ranks::gather(std::int64_t own) {
  std::vector<std::int64_t> all(size());
  all[rank()] = own;
  add(all);
  return all;
}

Bounds Ranks::boundsOf(std::int64_t own) {
  const std::vector<std::int64_t> sizes = gather(own);
  Bounds bounds(size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), bounds.begin() + 1);
  return bounds;
}

std::vector<std::int64_t> Ranks::transpose(std::span<const std::int64_t> numbers) {
  std::vector<std::int64_t> received(size(), 1);
  const std::vector<Portion> each = portionsOf(received, sizeof(std::int64_t));
  exchange(numbers.data(), each, received.data(), each);
  return received;
}

std::string Ranks::broadcast(int root, std::string bytes) {
  if (rank() != root)
    bytes.clear();
  std::int64_t length = std::ssize(bytes);
  add({&length, 1});
  bytes.resize(length);
  reduce(std::as_writable_bytes(std::span(bytes)), [&](std::byte* lower, const std::byte* higher) {
    std::transform(lower, lower + length, higher, lower, std::bit_or());
  });
  return bytes;
}

void Ranks::together(FunctionRef<void()> work) {
  std::optional<Error> failure;
  std::int64_t number = 0;
  try {
    work();
  } catch (const io::FileError& error) {
    failure = error;
    number = error.number;
  } catch (const Error& error) {
    failure = error;
  } catch (const std::bad_alloc&) {
    failure.emplace(ErrorKind::OutOfMemory, concat("rank ", rank(), " is out of host memory"));
  }
  const std::vector<std::int64_t> kinds = gather(failure ? static_cast<int>(failure->kind()) : -1);
  const auto first = std::ranges::find_if(kinds, [](std::int64_t kind) { return kind >= 0; });
  if (first == kinds.end())
    return;
  const auto root = static_cast<int>(first - kinds.begin());
  const std::string text = broadcast(root, failure ? failure->what() : "");
  if (number = gather(number)[root]; number != 0)
    throw io::FileError(static_cast<int>(number), text);
  throw Error(static_cast<ErrorKind>(*first), text);
}

std::string Ranks::claimResources(const std::string& wantedDevice) {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  const std::vector<std::int64_t> hosts = gather(hashOf(name.data()));
  const auto place = std::count(hosts.begin(), hosts.begin() + rank(), hosts[rank()]);
  const auto neighbours = static_cast<int>(std::ranges::count(hosts, hosts[rank()]));
  if (std::getenv("OMP_NUM_THREADS") == nullptr) {
    const int share = static_cast<int>(std::thread::hardware_concurrency()) / neighbours;
    omp_set_num_threads(std::clamp(share, 1, omp_get_max_threads()));
  }
  if (wantedDevice != "auto" && wantedDevice != "cuda")
    return wantedDevice;
  const GpuSurvey& gpus = surveyGpus();
  if (gpus.count == 0)
    return wantedDevice;
  return concat("cuda:", chooseGpu("auto", gpus, static_cast<int>(place % std::ssize(gpus.cards))));
}

void Ranks::connect(Context& context) {
  LinkKernels* kernels = context.device().kind() == DeviceKind::Cuda
                             ? &context.device().kernels<LinkKernels>()
                             : nullptr;
  const std::string card = kernels ? kernels->cardOf(context) : "";
  const std::vector<std::int64_t> cards = gather(card.empty() ? 0 : hashOf(card));
  const std::set distinct(cards.begin(), cards.end());
  if (distinct.contains(0) || distinct.size() < cards.size() || kernels == nullptr)
    return;
  LinkKernels::Ticket ticket{};
  together([&] { ticket = rank() == 0 ? kernels->newTicket() : ticket; });
  const std::string bytes =
      broadcast(0, {reinterpret_cast<const char*>(ticket.data()), ticket.size()});
  std::memcpy(ticket.data(), bytes.data(), ticket.size());
  std::unique_ptr<Link> made;
  together([&] { made = kernels->connect(context, ticket, rank(), size()); });
  link_ = std::move(made);
  traffic.usesNccl = 1;
}

std::byte* Ranks::Stage::reserve(Device& device, std::size_t bytes) {
  upload.reset();
  if (bytes > memory.size()) {
    // Pinning takes whole pages, which so large a block shares with no other.
    constexpr std::size_t kLeastBytes = 1 << 20;
    pinning.reset();
    memory = std::vector<std::byte>(std::max(std::bit_ceil(bytes), kLeastBytes));
    if (device.kind() == DeviceKind::Cuda)
      pinning = device.mapHost(memory.data(), memory.size());
  }
  return memory.data();
}

void Ranks::start(Context& context, BufferRef from, std::span<const Portion> sends, BufferRef to,
                  std::span<const Portion> receives) {
  finish(context);
  traffic.haloMessages += std::ssize(sends);
  traffic.haloBytes += static_cast<std::int64_t>(from->bytes());
  if (context.device().sharesHostMemory()) {
    post(from->host(Access::Read), sends, to->host(Access::Overwrite), receives);
  } else if (link_) {
    link_->start(context, from->device(context, Access::Read), sends,
                 to->device(context, Access::Overwrite), receives);
  } else {
    std::byte* outgoing = outgoing_.reserve(context.device(), from->bytes());
    if (from->bytes() > 0)
      context.queue().download(outgoing, from->device(context, Access::Read), from->bytes(),
                               TransferMode::RegularDma);
    post(outgoing, sends, incoming_.reserve(context.device(), to->bytes()), receives);
  }
  sending_ = std::move(from);
  receiving_ = std::move(to);
}

void Ranks::finish(Context& context) {
  if (!receiving_)
    return;
  awaitPosted();
  if (link_)
    link_->finish(context);
  else if (!context.device().sharesHostMemory() && receiving_->bytes() > 0)
    incoming_.upload = context.queue().upload(receiving_->device(context, Access::Overwrite),
                                              incoming_.memory.data(), receiving_->bytes(),
                                              TransferMode::RegularDma);
  sending_ = receiving_ = nullptr;
}

Ranks& ranksOf(const Context& context) {
  require(context.options().ranks != nullptr,
          "the program is distributed, but its device has joined no ranks");
  if (Capture::underWay())
    Capture::refuse("it talks to other ranks");
  return *context.options().ranks;
}

std::vector<Portion> portionsOf(std::span<const std::int64_t> counts, std::size_t itemBytes) {
  std::vector<Portion> portions;
  std::size_t offset = 0;
  for (int peer = 0; peer < std::ssize(counts); ++peer)
    if (const std::size_t bytes = counts[peer] * itemBytes; bytes > 0)
      portions.push_back({peer, std::exchange(offset, offset + bytes), bytes});
  return portions;
}

}  // namespace spargo
