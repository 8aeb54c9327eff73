#include "io/npz_writer.h"

#include <numeric>

#include "io/npy.h"
#include "io/zip_writer.h"

namespace spargo::io {
namespace {

template <typename Items>
void addArray(ZipWriter& zip, std::string_view name, std::string_view dtype, const Indices& shape,
              const Items& items) {
  zip.add(concat(name, ".npy"),
          {npyHeader(dtype, shape),
           {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(items[0])}});
}

void addIndices(ZipWriter& zip, std::string_view name, const Indices& indices) {
  addArray(zip, name, npyDtype(ElementType::I64), {std::ssize(indices)}, indices);
}

void addCoordinates(ZipWriter& zip, const TensorView& tensor) {
  if (tensor.shape.size() == 2) {
    addIndices(zip, "row", tensor.coordinates[0]);
    addIndices(zip, "col", tensor.coordinates[1]);
    return;
  }
  Indices all;
  for (const Indices& indices : tensor.coordinates)
    all.insert(all.end(), indices.begin(), indices.end());
  addArray(zip, "coords", npyDtype(ElementType::I64), {std::ssize(tensor.shape), tensor.count()},
           all);
}

void addCompressed(ZipWriter& zip, const TensorView& tensor) {
  const auto [format, height, width] = tensor.order;
  const std::size_t outer = format == "csc" ? 1 : 0;
  Indices positions(tensor.shape[outer] / height + 1);
  Indices blocks;
  blocks.reserve(tensor.count() / (height * width));
  for (std::int64_t entry = 0, count = tensor.count(); entry < count; entry += height * width) {
    ++positions[tensor.coordinates[outer][entry] / height + 1];
    blocks.push_back(tensor.coordinates[1 - outer][entry] / width);
  }
  std::partial_sum(positions.begin(), positions.end(), positions.begin());
  addIndices(zip, "indptr", positions);
  addIndices(zip, "indices", blocks);
}

}  // namespace

void writeNpz(OutputFile& out, const TensorView& tensor) {
  ZipWriter zip(out);
  const Indices shape(tensor.shape.begin(), tensor.shape.end());
  const std::string dtype = npyDtype(tensor.type, tensor.isUnsigned);
  if (!tensor.sparse) {
    addArray(zip, "arr_0", dtype, shape, tensor.values);
    zip.finish();
    return;
  }
  const auto [format, height, width] = tensor.order;
  addArray(zip, "format", "|S3", {}, format);
  // Without this, SciPy gives one of its matrix classes, on which `*` is a product.
  addArray(zip, "_is_array", npyDtype(ElementType::I1), {}, std::string_view("\1"));
  addIndices(zip, "shape", shape);
  addArray(zip, "data", dtype,
           format == "bsr" ? Indices{tensor.count() / (height * width), height, width}
                           : Indices{tensor.count()},
           tensor.values);
  if (format == "coo")
    addCoordinates(zip, tensor);
  else
    addCompressed(zip, tensor);
  zip.finish();
}

}  // namespace spargo::io
