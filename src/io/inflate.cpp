#include "io/inflate.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>

#include "support/error.h"

namespace spargo::io {
namespace {

constexpr std::uint64_t kAlwaysAllowedBytes = 256 << 20;
constexpr std::uint64_t kMaxGrowth = 100;

class Inflater : public Input {
public:
  Inflater(Input& compressed, bool gzip) : compressed_(compressed), gzip_(gzip) {
    if (inflateInit2(&stream_, gzip ? MAX_WBITS + 16 : -MAX_WBITS) != Z_OK)
      fail(ErrorKind::OutOfMemory, "no memory to decompress the file");
  }
  ~Inflater() override { inflateEnd(&stream_); }

private:
  std::size_t fill(char* to, std::size_t bytes) override {
    const auto wanted = static_cast<uInt>(std::min<std::size_t>(bytes, 1 << 20));
    stream_.next_out = reinterpret_cast<Bytef*>(to);
    stream_.avail_out = wanted;
    while (stream_.avail_out == wanted && !ended_)
      step();
    require(position() <= std::max(kAlwaysAllowedBytes, kMaxGrowth * compressed_.position()),
            "the compressed data grows more than ", kMaxGrowth, "-fold, past ",
            kAlwaysAllowedBytes >> 20, " MiB; if that is meant, decompress the file first");
    return wanted - stream_.avail_out;
  }

  void step() {
    std::array<char, 1 << 14> consumed;
    const std::string_view source = compressed_.peek(consumed.size());
    stream_.next_in = reinterpret_cast<const Bytef*>(source.data());
    stream_.avail_in = source.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    compressed_.read(consumed.data(), source.size() - stream_.avail_in);
    require(status != Z_BUF_ERROR, "the compressed data is truncated");
    require(status == Z_OK || status == Z_STREAM_END,
            "the compressed data is damaged: ", stream_.msg ? stream_.msg : zError(status));
    if (status == Z_STREAM_END) {
      ended_ = !gzip_ || !isGzip(compressed_);
      inflateReset(&stream_);
    }
  }

  Input& compressed_;
  const bool gzip_;
  z_stream stream_ = {};
  bool ended_ = false;
};

}  // namespace

bool isGzip(Input& input) { return input.peek(2) == "\x1f\x8b"; }

std::unique_ptr<Input> openGzip(Input& compressed) {
  return std::make_unique<Inflater>(compressed, true);
}

std::unique_ptr<Input> openDeflate(Input& compressed) {
  return std::make_unique<Inflater>(compressed, false);
}

}  // namespace spargo::io
