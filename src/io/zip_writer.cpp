#include "io/zip_writer.h"

#include <zlib.h>

#include "support/error.h"

namespace spargo::io {
namespace {

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

constexpr std::string_view kMemberMark = "PK\3\4";
constexpr std::string_view kDirectoryMark = "PK\1\2";
constexpr U16 kStored = 0;
constexpr U16 kZip64Field = 1, kZip64Version = 45;
/// In place of a number that the Zip64 field holds.
constexpr U32 kSeeZip64 = 0xffffffff;

template <typename... Numbers>
std::string pack(Numbers... numbers) {
  return (std::string(reinterpret_cast<const char*>(&numbers), sizeof(numbers)) + ...);
}

U32 extendChecksum(U32 checksum, std::string_view bytes) {
  return bytes.empty()
             ? checksum
             : crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace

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
