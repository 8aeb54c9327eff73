#include "runtime/files/files.h"

#include <algorithm>
#include <list>
#include <new>
#include <set>

#include "io/read.h"
#include "io/write.h"
#include "runtime/core/host_memory.h"
#include "runtime/ops/structure/assemble.h"
#include "support/format_names.h"

namespace spargo {
namespace {

namespace fs = std::filesystem;

std::string describeWanted(const Shape& shape) {
  std::string text;
  for (const std::int64_t size : shape)
    text += (text.empty() ? "" : "x") + (size < 0 ? "?" : std::to_string(size));
  return shape.empty() ? "a scalar" : text;
}

/// Drops or adds dimensions of size 1, between scalars, vectors and matrices.
void adaptRank(io::TensorData& data, std::size_t rank) {
  while (data.shape.size() > rank && data.shape.size() <= 2 &&
         (data.shape.front() == 1 || data.shape.back() == 1)) {
    const std::size_t dropped = data.shape.back() == 1 ? data.shape.size() - 1 : 0;
    data.shape.erase(data.shape.begin() + dropped);
    if (data.sparse)
      data.coordinates.erase(data.coordinates.begin() + dropped);
  }
  if (data.shape.size() == 1 && rank == 2) {
    data.shape.push_back(1);
    if (data.sparse)
      data.coordinates.emplace_back(data.count(), 0);
  }
}

void adaptShape(io::TensorData& data, const Shape& wanted) {
  const std::string found = describe(data.shape);
  adaptRank(data, wanted.size());
  bool fits = data.shape.size() == wanted.size();
  for (std::size_t dimension = 0; fits && dimension < wanted.size(); ++dimension) {
    std::int64_t& size = data.shape[dimension];
    if (!data.shapeIsStated)
      size = std::max(size, wanted[dimension]);
    fits = wanted[dimension] < 0 || size == wanted[dimension];
  }
  require(fits, "the file's shape is ", found, ", but ", describeWanted(wanted), " is needed");
}

Format naturalFormat(const io::TensorData& data) {
  if (!data.sparse || data.shape.empty())
    return Format::dense();
  const std::int64_t largest = std::max(std::ranges::max(data.shape), data.count());
  const std::int32_t indexBytes = largest > indexLimit(4) ? 8 : 4;
  const bool rowsFit = data.shape.size() == 2 && static_cast<std::size_t>(data.shape[0]) <=
                                                     hostMemoryBytes() / sizeof(std::int64_t);
  // A graph's nodes may have ids in the billions, and each row of CSR takes memory.
  const bool hasLargeIds = !data.shapeIsStated && data.shape[0] > (1 << 26) + 16 * data.count();
  return rowsFit && !hasLargeIds ? Format::csr(indexBytes)
                                 : Format::coo(data.shape.size(), indexBytes);
}

/// A few entries in a huge shape must not exhaust the memory through the format's dense levels.
void requireStorable(const Shape& shape, ElementType type, const Format& format) {
  if (format.isDense()) {
    io::requireFitsMemory(shape, sizeOf(type), "elements of a dense " + describe(shape));
    return;
  }
  Shape sizes = format.levelSizes(shape);
  sizes.resize(
      std::ranges::find_if(format.levels,
                           [](const Level& level) { return level.kind != LevelKind::Dense; }) -
      format.levels.begin());
  io::requireFitsMemory(sizes, sizeof(std::int64_t),
                        "positions for the dense levels of the format");
}

Tensor toTensor(io::TensorData data, const Format& format) {
  requireStorable(data.shape, data.type, format);
  if (!data.sparse && !format.isDense())
    return fromEntries(nonzerosOf(std::move(data), 0), format);
  BufferRef values = Buffer::fromVector(std::move(data.values));
  if (!data.sparse)
    return {data.type, data.shape, std::move(values)};
  return fromEntries({data.shape, std::move(data.coordinates), data.type, std::move(values)},
                     format);
}

io::EntryOrder orderOf(const Tensor& tensor) {
  const std::string name = nameOf(tensor.format());
  for (const std::string_view format : {"csr", "csc"})
    if (name.starts_with(format))
      return {format};
  if (!name.starts_with("bsr"))
    return {};
  const Shape sizes = tensor.format().levelSizes(tensor.shape());
  const bool blocksTile = tensor.size(0) % sizes[2] == 0 && tensor.size(1) % sizes[3] == 0;
  return blocksTile ? io::EntryOrder{"bsr", sizes[2], sizes[3]} : io::EntryOrder{};
}

void writeAs(io::OutputFile& out, const fs::path& path, io::FileFormat format,
             const FileTensor& written) {
  const auto& [tensor, isUnsigned] = written;
  require(format != io::FileFormat::MatrixMarket || tensor.rank() <= 2, path.string(),
          ": Matrix Market holds vectors and matrices, but this tensor is ", describe(tensor),
          "; use .npy or .tns");
  if (!tensor.isSparse()) {
    io::write(
        out, format,
        {tensor.shape(), false, {}, tensor.type(), tensor.values()->read<std::byte>(), isUnsigned});
    return;
  }
  EntryList entries = toEntries(tensor);
  if (format != io::FileFormat::Npy) {
    io::write(out, format,
              {entries.shape, true, entries.coordinates, entries.type,
               entries.values->read<std::byte>(), isUnsigned, orderOf(tensor)});
    return;
  }
  try {
    requireStorable(entries.shape, entries.type, Format::dense());
  } catch (const Error& error) {
    fail(error.kind(), path.string(), ": ", error.what(), "; use .mtx or .npz, which stay sparse");
  }
  writeAs(out, path, format, {fromEntries(std::move(entries), Format::dense()), isUnsigned});
}

FileTensor readAs(const fs::path& path, const TensorRequest& request, bool keepUnsigned) {
  io::TensorData data = io::readFile(path, {request.type, request.hints.kind, request.hints.base});
  try {
    adaptData(data, request, keepUnsigned);
    const bool isUnsigned = data.isUnsigned;
    const Format format = request.format ? *request.format : naturalFormat(data);
    return {toTensor(std::move(data), format), isUnsigned};
  } catch (const Error& error) {
    throw error.at(path);
  } catch (const std::bad_alloc&) {
    fail(ErrorKind::OutOfMemory, path.string(), ": not enough memory to hold the tensor");
  }
}

}  // namespace

EntryList nonzerosOf(io::TensorData data, std::int64_t first) {
  EntryList entries = {data.shape, std::vector<io::Indices>(data.shape.size()), data.type};
  const std::size_t bytes = sizeOf(data.type);
  std::size_t kept = 0;
  for (std::int64_t index = 0, count = data.count(); index < count; ++index) {
    if (visitType(data.type, [&]<typename T>() { return isZero(data.valuesAs<T>()[index]); }))
      continue;
    std::int64_t rest = first + index;
    for (std::size_t dimension = data.shape.size(); dimension-- > 0; rest /= data.shape[dimension])
      entries.coordinates[dimension].push_back(rest % data.shape[dimension]);
    std::copy_n(&data.values[index * bytes], bytes, &data.values[kept++ * bytes]);
  }
  entries.values = Buffer::copyOfHost(data.values.data(), kept * bytes);
  return entries;
}

void adaptData(io::TensorData& data, const TensorRequest& request, bool keepUnsigned) {
  if (data.isUnsigned && !keepUnsigned)
    io::convertValues(data, std::min(static_cast<ElementType>(static_cast<int>(data.type) + 1),
                                     ElementType::I64));
  if (request.shape)
    adaptShape(data, *request.shape);
}

FileTensor readFileTensor(const fs::path& path, const TensorRequest& request) {
  return readAs(path, request, /*keepUnsigned=*/true);
}

Tensor readTensor(const fs::path& path, const TensorRequest& request) {
  return readAs(path, request, /*keepUnsigned=*/false).tensor;
}

void checkOutputPath(const fs::path& path) {
  io::requireWrittenFormatOfName(path);
  io::OutputFile::checkWritable(path);
}

void requireDistinct(std::span<const fs::path> paths) {
  std::set<fs::path> seen;
  std::error_code ignored;
  for (const fs::path& path : paths)
    require(seen.insert(fs::weakly_canonical(fs::absolute(path, ignored), ignored)).second,
            path.string(), ": named for two results");
}

void writeTensorTo(io::OutputFile& out, const fs::path& path, const FileTensor& tensor) {
  writeAs(out, path, io::requireWrittenFormatOfName(path), tensor);
}

void writeTensor(const fs::path& path, const Tensor& tensor, bool isUnsigned) {
  const FileTensor written = {tensor, isUnsigned};
  writeTensors({&path, 1}, {&written, 1});
}

void writeTensors(std::span<const fs::path> paths, std::span<const Tensor> tensors) {
  std::vector<FileTensor> written;
  for (const Tensor& tensor : tensors)
    written.push_back({tensor});
  writeTensors(paths, written);
}

void writeTensors(std::span<const fs::path> paths, std::span<const FileTensor> tensors) {
  require(paths.size() == tensors.size(), paths.size(), " output files for ", tensors.size(),
          " results");
  requireDistinct(paths);
  std::list<io::OutputFile> files;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    io::requireWrittenFormatOfName(paths[index]);
    io::OutputFile& out = files.emplace_back(paths[index]);
    writeTensorTo(out, paths[index], tensors[index]);
    out.finish();
  }
  for (io::OutputFile& out : files)
    out.commit();
}

void writeTensorAsMlir(const fs::path& path, const Tensor& tensor) {
  const io::FileFormat named = io::writtenFormatOfName(path);
  const bool isFrostt = named == io::FileFormat::Frostt || named == io::FileFormat::Unknown;
  io::OutputFile out(path);
  writeAs(out, path, isFrostt ? io::FileFormat::ExtendedFrostt : named, {tensor});
  out.commit();
}

}  // namespace spargo
