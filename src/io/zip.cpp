#include "io/zip.h"

#include <zlib.h>

#include <cstring>

#include "io/inflate.h"
#include "io/numbers.h"

namespace spargo::io {
namespace {

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

constexpr std::string_view kMemberMark = "PK\3\4";
constexpr std::string_view kDirectoryMark = "PK\1\2";
constexpr std::string_view kTrailerMark = "PK\7\x08";
constexpr U16 kEncrypted = 1, kHasTrailer = 8;
constexpr U16 kStored = 0, kDeflated = 8;
constexpr U16 kZip64Field = 1, kZip64Version = 45;
/// In place of a number that the Zip64 field holds.
constexpr U32 kSeeZip64 = 0xffffffff;

template <typename Number>
Number numberAt(std::string_view bytes, std::size_t offset) {
  require(offset + sizeof(Number) <= bytes.size(), "the zip archive is damaged");
  Number number;
  std::memcpy(&number, &bytes[offset], sizeof(Number));
  return number;
}

template <typename... Numbers>
std::string pack(Numbers... numbers) {
  return (std::string(reinterpret_cast<const char*>(&numbers), sizeof(numbers)) + ...);
}

U32 extendChecksum(U32 checksum, std::string_view bytes) {
  return bytes.empty()
             ? checksum
             : crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

class SummedInput : public Input {
public:
  explicit SummedInput(std::unique_ptr<Input> source) : source_(std::move(source)) {}

  U32 checksum() const { return checksum_; }

private:
  std::size_t fill(char* to, std::size_t bytes) override {
    const std::size_t got = source_->read(to, bytes);
    checksum_ = extendChecksum(checksum_, {to, got});
    return got;
  }

  std::unique_ptr<Input> source_;
  U32 checksum_ = 0;
};

/// Empty if the member has none.
std::string_view findZip64Field(std::string_view fields) {
  for (std::size_t at = 0; at + 4 <= fields.size(); at += 4 + numberAt<U16>(fields, at + 2))
    if (numberAt<U16>(fields, at) == kZip64Field)
      return fields.substr(at + 4, numberAt<U16>(fields, at + 2));
  return {};
}

void readMember(Input& input, FunctionRef<void(const std::string&, Input&)> visit) {
  const std::string header = input.take(30, "a member's header");
  const auto flags = numberAt<U16>(header, 6);
  const auto method = numberAt<U16>(header, 8);
  auto checksum = numberAt<U32>(header, 14);
  U64 size = numberAt<U32>(header, 22);
  const std::string name = input.take(numberAt<U16>(header, 26), "a member's header");
  const std::string fields = input.take(numberAt<U16>(header, 28), "a member's header");
  const std::string_view zip64 = findZip64Field(fields);
  if (size == kSeeZip64)
    size = numberAt<U64>(zip64, 0);
  require(!(flags & kEncrypted) &&
              (method == kDeflated || (method == kStored && !(flags & kHasTrailer))),
          "the member ", quote(name),
          " is packed in an unsupported way; save the file again with numpy.savez_compressed");

  SummedInput contents(method == kStored ? openPart(input, size) : openDeflate(input));
  visit(name, contents);
  contents.drain();
  if (flags & kHasTrailer) {
    if (input.peek(4) == kTrailerMark)
      input.take(4, "a member's trailer");
    checksum = numberAt<U32>(input.take(zip64.empty() ? 12 : 20, "a member's trailer"), 0);
  }
  require(contents.checksum() == checksum, "the member ", quote(name),
          " is damaged: its checksum is wrong");
}

}  // namespace

bool isZip(Input& input) { return input.peek(4) == kMemberMark; }

void readZip(Input& input, FunctionRef<void(const std::string&, Input&)> visit) {
  require(isZip(input), "not a zip archive, as a .npz file must be");
  while (isZip(input))
    readMember(input, visit);
  require(input.peek(4) == kDirectoryMark, "the zip archive is truncated or damaged");
}

void ZipWriter::add(std::string_view name, std::initializer_list<std::string_view> parts) {
  U32 checksum = 0;
  U64 size = 0;
  for (const std::string_view part : parts) {
    checksum = extendChecksum(checksum, part);
    size += part.size();
  }
  constexpr U16 kNoFlags = 0, kMidnight = 0, kFirstDay = 0x21;
  const std::string shared = pack(kZip64Version, kNoFlags, kStored, kMidnight, kFirstDay, checksum,
                                  kSeeZip64, kSeeZip64, static_cast<U16>(name.size()));
  const std::string header =
      concat(kMemberMark, shared, pack(U16{20}), name, pack(kZip64Field, U16{16}, size, size));
  // The zeros are the comment's length, the disk, and the member's attributes.
  directory_ += concat(kDirectoryMark, pack(kZip64Version), shared,
                       pack(U16{28}, U16{0}, U16{0}, U16{0}, U32{0}, kSeeZip64), name,
                       pack(kZip64Field, U16{24}, size, size, offset_));
  out_.write(header);
  for (const std::string_view part : parts)
    out_.write(part);
  offset_ += header.size() + size;
  ++members_;
}

void ZipWriter::finish() {
  const U64 size = directory_.size();
  out_.write(directory_);
  // Where the directory is, where that record is, and the same for readers without Zip64.
  out_.write("PK\6\6" + pack(U64{44}, kZip64Version, kZip64Version, U32{0}, U32{0}, members_,
                             members_, size, offset_));
  out_.write("PK\6\7" + pack(U32{0}, offset_ + size, U32{1}));
  const auto members = static_cast<U16>(members_);
  out_.write("PK\5\6" + pack(U16{0}, U16{0}, members, members, kSeeZip64, kSeeZip64, U16{0}));
}

}  // namespace spargo::io
