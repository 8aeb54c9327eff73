// Compiles a program while it runs, and calls it on its own arrays.
#include <iostream>
#include <spargo/spargo.hpp>

constexpr char kProgram[] = R"(
#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32}>
func.func @add_product(%a: tensor<?x?xf32, #CSR>, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %sum = linalg.matvec ins(%a, %x : tensor<?x?xf32, #CSR>, tensor<?xf32>) outs(%y : tensor<?xf32>) -> tensor<?xf32>
  return %sum : tensor<?xf32>
})";

int main() try {
  using spargo::onHost, spargo::Tensor, spargo::tensorType;
  const std::vector<int> rows = {0, 2, 3}, columns = {0, 1, 1};
  const std::vector<float> values = {1, 2, 3}, ones = {1, 1};

  spargo::Context context("auto");
  const Tensor a(context, tensorType(kSpargoF32, {2, 2}, "csr"),
                 {onHost(rows), onHost(columns), onHost(values)});
  const Tensor x(context, tensorType(kSpargoF32, {2}), {onHost(ones)}, kSpargoBorrow);
  const spargo::Function addProduct = spargo::compile(context, kProgram);
  const std::vector<float> y = addProduct(context, a, x, x).front().values<float>(context);
  std::cout << "y = " << y[0] << " " << y[1] << "\n";
} catch (const spargo::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
