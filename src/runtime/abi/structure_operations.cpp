#include "runtime/abi/structure_operations.h"

#include "runtime/core/capture.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/filter.h"
#include "support/abi_types.h"

namespace spargo::abi {

void checkShape(const Tensor& tensor, const SpargoType& type) {
  if (!fits(tensor.shape(), type))
    fail(ErrorKind::InvalidInput, "expected the shape of ", describe(type), ", but got ",
         spargo::describe(tensor));
}

Tensor runConvert(Context& context, const Tensor& source, ResultType result) {
  checkShape(source, result.type);
  // Nonzeros are found before a cast can round them to zero, and a dense result is cast last too.
  const Format format = formatOf(result.type);
  Tensor tensor = source.format() == format ? source : convert(context, source, format);
  const ElementType element = elementOf(result.type);
  return tensor.type() == element ? std::move(tensor) : castValues(context, tensor, element);
}

Tensor runTranspose(Context& context, const Tensor& source,
                    const std::vector<std::int32_t>& permutation, ResultType result) {
  Tensor turned = transpose(context, source, permutation, formatOf(result.type));
  checkShape(turned, result.type);
  return turned;
}

Tensor runFilter(Context& context, const Tensor& source, const Tensor& keep, bool tidies,
                 ResultType result) {
  checkShape(source, result.type);
  if (tidies && Capture::underWay())
    return convert(context, source, formatOf(result.type));
  return filter(context, source, keep, formatOf(result.type));
}

}  // namespace spargo::abi
