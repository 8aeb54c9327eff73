#include "runtime/cuda/dense/stacks.h"
#include "runtime/cuda/launch.cuh"

namespace spargo::cuda {
namespace {

using Index = std::int64_t;
constexpr int kThreads = 256;

__global__ void listAddresses(char* first, Index bytesEach, Index count, char** addresses) {
  const Index matrix = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (matrix < count)
    addresses[matrix] = first + matrix * bytesEach;
}

/// An element is `parts` numbers.
template <typename Real>
__global__ void findZeros(const Real* values, int parts, Index size, Index count, int* status) {
  const Index item = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (item >= count * size)
    return;
  const Real* element = values + (item * size + item % size) * parts;
  if (element[0] == 0 && element[parts - 1] == 0)
    status[item / size] = 1;
}

template <typename Real>
void launchFindZeros(Context& context, const MatrixStack& stack, const MatrixStack& status) {
  launch(context, findZeros<Real>, {ceilDiv(stack.count * stack.rows, kThreads), kThreads},
         address<Real>(stack.values), isComplex(stack.type) ? 2 : 1, stack.rows, stack.count,
         address<int>(status.values));
}

}  // namespace

DeviceMemory addressesOf(Context& context, const MatrixStack& stack) {
  DeviceMemory addresses = context.allocate(stack.count * sizeof(char*));
  launch(context, listAddresses, {ceilDiv(stack.count, kThreads), kThreads},
         address<char>(stack.values), static_cast<Index>(stack.bytesEach()), stack.count,
         address<char*>(addresses));
  return addresses;
}

void markZeroDiagonals(Context& context, const MatrixStack& stack, const MatrixStack& status) {
  const bool isSingle = stack.type == ElementType::F32 || stack.type == ElementType::C32;
  (isSingle ? launchFindZeros<float> : launchFindZeros<double>)(context, stack, status);
}

}  // namespace spargo::cuda
