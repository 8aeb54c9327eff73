#include "runtime/distributed/split_files.h"

#include <algorithm>
#include <list>
#include <numeric>

#include "io/entry_writer.h"
#include "io/matrix_market.h"
#include "io/npy.h"
#include "io/read.h"
#include "runtime/distributed/halo.h"
#include "runtime/ops/structure/convert.h"

namespace spargo {
namespace {

namespace fs = std::filesystem;

io::TensorData readShare(const Ranks& ranks, const fs::path& path, const TensorRequest& request) {
  io::ReadOptions options{
      request.type, request.hints.kind, request.hints.base, {ranks.rank(), ranks.size()}};
  try {
    return io::readFile(path, options);
  } catch (const Error&) {
    options.share.countsLines = true;
    if (fs::is_regular_file(path))
      io::readFile(path, options);
    throw;
  }
}

/// A rank that got no share learns from rank 0 what kind of tensor there is.
void agreeOnKind(Ranks& ranks, io::TensorData& data) {
  std::vector<std::int64_t> facts = {
      data.sparse,        static_cast<int>(data.type), data.isUnsigned,       data.shapeIsStated,
      data.tally.isShare, data.tally.promised,         std::ssize(data.shape)};
  const std::size_t fixed = facts.size();
  facts.insert(facts.end(), data.shape.begin(), data.shape.end());
  facts.resize(fixed + io::kMaxRank);
  if (ranks.rank() > 0)
    std::ranges::fill(facts, 0);
  ranks.add(facts);
  data.sparse = facts[0] != 0;
  data.type = static_cast<ElementType>(facts[1]);
  data.isUnsigned = facts[2] != 0;
  data.shapeIsStated = facts[3] != 0;
  data.tally.isShare = facts[4] != 0;
  data.tally.promised = facts[5];
  data.shape.assign(facts.begin() + fixed, facts.begin() + fixed + facts[6]);
  data.coordinates.resize(data.sparse ? data.shape.size() : 0);
}

void checkTallies(Ranks& ranks, const io::ShareTally& own) {
  std::array sums = {own.found, own.above, own.below};
  ranks.add(sums);
  require(sums[0] == own.promised, "the header promises ", own.promised,
          " entries, but the file has ", sums[0]);
  require(
      sums[1] == 0 || sums[2] == 0,
      "the matrix has a symmetry, and entries on both sides of the diagonal, which ranks cannot "
      "check for repeats; keep one triangle, or declare the matrix general");
}

Tensor splitData(Ranks& ranks, io::TensorData data, std::size_t dimension, const Format& format,
                 OwnSizes& sizes) {
  require(dimension < data.shape.size(), "a tensor of shape (", describe(data.shape),
          ") has no dimension ", dimension, " to split");
  if (data.sparse)
    return splitEntries(ranks,
                        {data.shape, std::move(data.coordinates), data.type,
                         Buffer::fromVector(std::move(data.values))},
                        dimension, format, sizes);
  if (format.isDense() && dimension == 0)
    return splitElements(ranks, data.type, data.shape, data.values, sizes);
  const std::int64_t first = ranks.boundsOf(data.count())[ranks.rank()];
  return splitEntries(ranks, nonzerosOf(std::move(data), first), dimension, format, sizes);
}

/// Gives rank 0 the ranks' bytes, one rank's at a time.
class Funnel {
public:
  explicit Funnel(Ranks& ranks) : ranks_(ranks) {}

  /// `counts` has the items of each rank.
  std::span<const std::byte> take(int from, const Bounds& counts, std::size_t itemBytes,
                                  const void* own) {
    const std::size_t bytes = (counts[from + 1] - counts[from]) * itemBytes;
    if (ranks_.rank() == 0 && from > 0) {
      held_.resize(bytes);
      ranks_.exchange(nullptr, {}, held_.data(), std::array{Portion{from, 0, bytes}});
      return held_;
    }
    if (ranks_.rank() == from && from > 0)
      ranks_.exchange(own, std::array{Portion{0, 0, bytes}}, nullptr, {});
    return {static_cast<const std::byte*>(own), ranks_.rank() == 0 ? bytes : 0};
  }

private:
  Ranks& ranks_;
  std::vector<std::byte> held_;
};

/// Rank 0 goes on receiving after a fault of its file, as the others would otherwise wait for ever.
class Writer {
public:
  Writer(Context& context, const fs::path& path)
      : context_(context), ranks_(ranksOf(context)), path_(path) {
    ranks_.together([&] {
      if (ranks_.rank() == 0)
        out_.emplace(path);
    });
  }

  void write(SplitTensor tensor) {
    auto& [part, isUnsigned] = tensor.part;
    if (tensor.dimension < 0)
      attempt([&](io::OutputFile& out) { writeTensorTo(out, path_, tensor.part); });
    else if (part.isSparse())
      writeEntries(part, tensor.dimension, isUnsigned);
    else
      writeElements(widened(part), tensor.dimension, isUnsigned);
    attempt([](io::OutputFile& out) { out.finish(); });
    ranks_.together([&] {
      if (failure_)
        std::rethrow_exception(failure_);
    });
  }

  void commit() {
    if (out_)
      out_->commit();
  }

private:
  void attempt(FunctionRef<void(io::OutputFile&)> work) {
    try {
      if (out_ && !failure_)
        work(*out_);
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
  }

  /// No file format has bf16.
  Tensor widened(const Tensor& tensor) const {
    return tensor.type() == ElementType::BF16 ? castValues(context_, tensor, ElementType::F32)
                                              : tensor;
  }

  void writeEntries(const Tensor& matrix, int dimension, bool isUnsigned) {
    EntryList own;
    ranks_.together([&] {
      own =
          toEntries(widened(fromEntries(ownEntries(ranks_, matrix, dimension), Format::coo(2, 8))));
    });
    const Bounds rows = ranks_.boundsOf(own.shape[dimension]),
                 counts = ranks_.boundsOf(std::ssize(own.coordinates[0]));
    own.shape[dimension] = rows.back();
    for (std::int64_t& row : own.coordinates[dimension])
      row += rows[ranks_.rank()];
    std::vector<io::Indices> coordinates(2);
    io::TensorView view{own.shape, true, coordinates, own.type, {}, isUnsigned};
    attempt([&](io::OutputFile& out) { out.write(io::matrixMarketHeader(view, counts.back())); });
    Funnel funnel(ranks_);
    for (int from = 0; from < ranks_.size(); ++from) {
      for (const int d : {0, 1}) {
        const auto bytes =
            funnel.take(from, counts, sizeof(std::int64_t), own.coordinates[d].data());
        coordinates[d].resize(bytes.size() / sizeof(std::int64_t));
        std::ranges::copy(bytes, reinterpret_cast<std::byte*>(coordinates[d].data()));
      }
      view.values = funnel.take(from, counts, sizeOf(own.type), own.values->host(Access::Read));
      attempt([&](io::OutputFile& out) { io::writeEntries(out, view, 2); });
    }
  }

  void writeElements(Tensor part, int dimension, bool isUnsigned) {
    const Bounds rows = ranks_.boundsOf(part.size(dimension));
    Shape whole = part.shape();
    whole[dimension] = rows.back();
    const bool isText = io::writtenFormatOfName(path_) == io::FileFormat::MatrixMarket;
    const io::TensorView like{whole, false, {}, part.type(), {}, isUnsigned};
    attempt([&](io::OutputFile& out) {
      out.write(isText ? io::matrixMarketHeader(like, 0)
                       : io::npyHeader(io::npyDtype(like.type, isUnsigned), whole));
    });
    const std::byte* own = nullptr;
    ranks_.together([&] {
      if (isText && part.rank() == 2) {
        part = transpose(context_, part, std::array{1, 0}, Format::dense());
        dimension = 1 - dimension;
      }
      own = part.values()->read<std::byte>().data();
    });
    const auto split = part.shape().begin() + dimension;
    const std::int64_t runs = elementCount({part.shape().begin(), split});
    const std::size_t rowBytes =
        elementCount({split + 1, part.shape().end()}) * sizeOf(part.type());
    Funnel funnel(ranks_);
    for (std::int64_t run = 0; run < runs; ++run)
      for (int from = 0; from < ranks_.size(); ++from) {
        const auto bytes = funnel.take(from, rows, rowBytes, own + run * *split * rowBytes);
        const Shape length{static_cast<std::int64_t>(bytes.size() / sizeOf(like.type))};
        attempt([&](io::OutputFile& out) {
          if (isText)
            io::writeColumns(out, {length, false, {}, like.type, bytes, isUnsigned});
          else
            out.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
        });
      }
  }

  Context& context_;
  Ranks& ranks_;
  fs::path path_;
  std::optional<io::OutputFile> out_;
  std::exception_ptr failure_;
};

}  // namespace

FileTensor readSplit(Context& context, const fs::path& path, const TensorRequest& request,
                     std::size_t dimension, OwnSizes& sizes, bool keepUnsigned) {
  Ranks& ranks = ranksOf(context);
  io::TensorData data;
  ranks.together([&] { data = readShare(ranks, path, request); });
  agreeOnKind(ranks, data);
  try {
    if (data.tally.isShare)
      checkTallies(ranks, data.tally);
    else if (data.sparse && ranks.rank() == 0 && ranks.size() > 1)
      context.remark(path.string() +
                     " is read whole by rank 0; ranks share the reading of Matrix Market, .npy and "
                     ".npz files");
    ranks.together([&] { adaptData(data, request, keepUnsigned); });
    const bool isUnsigned = data.isUnsigned;
    const Format format = request.format.value_or(
        data.sparse && data.shape.size() > 1 ? Format::csr() : Format::dense());
    return {splitData(ranks, std::move(data), dimension, format, sizes), isUnsigned};
  } catch (const Error& error) {
    throw error.at(path);
  }
}

void checkSplitOutput(Ranks& ranks, const fs::path& path, std::size_t rank, bool isSparse,
                      bool isSplit) {
  const io::FileFormat format = io::requireWrittenFormatOfName(path);
  require(!isSplit || (format == io::FileFormat::MatrixMarket && rank <= 2) ||
              (format == io::FileFormat::Npy && !isSparse),
          path.string(),
          ": a result that is split among ranks is written as .mtx if it is a vector or a matrix, "
          "or as .npy if it is dense");
  ranks.together([&] {
    if (ranks.rank() == 0)
      checkOutputPath(path);
  });
}

void writeSplit(Context& context, std::span<const fs::path> paths,
                std::span<const SplitTensor> tensors) {
  Ranks& ranks = ranksOf(context);
  ranks.together([&] {
    if (ranks.rank() == 0)
      requireDistinct(paths);
  });
  std::list<Writer> writers;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const Tensor& part = tensors[i].part.tensor;
    checkSplitOutput(ranks, paths[i], part.rank(), part.isSparse(), tensors[i].dimension >= 0);
    writers.emplace_back(context, paths[i]).write(tensors[i]);
  }
  ranks.together([&] {
    for (Writer& writer : writers)
      writer.commit();
  });
}

}  // namespace spargo
