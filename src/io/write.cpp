#include "io/write.h"

#include "io/frostt.h"
#include "io/matrix_market.h"
#include "io/npy.h"
#include "io/npz_writer.h"

namespace spargo::io {

void write(OutputFile& out, FileFormat format, const TensorView& tensor) {
  if (tensor.type == ElementType::BF16) {
    // No file format has this type, and f32 holds it exactly.
    TensorData wide = {.type = tensor.type, .values = {tensor.values.begin(), tensor.values.end()}};
    convertValues(wide, ElementType::F32);
    write(out, format,
          {tensor.shape, tensor.sparse, tensor.coordinates, wide.type, wide.values, false,
           tensor.order});
    return;
  }
  switch (format) {
  case FileFormat::MatrixMarket: return writeMatrixMarket(out, tensor);
  case FileFormat::Npy: return writeNpy(out, tensor);
  case FileFormat::Npz: return writeNpz(out, tensor);
  case FileFormat::Frostt: return writeFrostt(out, tensor);
  case FileFormat::ExtendedFrostt: return writeExtendedFrostt(out, tensor);
  default: fail(ErrorKind::Internal, "this kind of file is only read");
  }
}

}  // namespace spargo::io
