// Formats of every kind, and small seeded tensors to put into them.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo::testing {

struct NamedFormat {
  std::string name;
  Format format;
};

/// Every kind of level and several index widths, for matrices whose sizes are multiples of 6 and
/// whose entries number under 65536. Not 2:4, which takes special data.
const std::vector<NamedFormat>& matrixFormats();
/// The same for tensors of rank 3 whose last size is even.
const std::vector<NamedFormat>& rank3Formats();

/// All of a tensor's elements on the host, row-major, whatever its type and format.
struct Elements {
  Shape shape;
  std::vector<std::complex<double>> items;

  std::complex<double>& at(std::int64_t i, std::int64_t j) { return items[i * shape[1] + j]; }
  std::complex<double> at(std::int64_t i, std::int64_t j) const { return items[i * shape[1] + j]; }
  Elements transposed() const;
  bool operator==(const Elements&) const = default;
};
std::ostream& operator<<(std::ostream& out, const Elements& elements);

/// Whole numbers from -3 to 3, which every type holds and sums exactly, of which about `fill` are
/// not zero. They have imaginary parts if `complex`.
Elements randomElements(Shape shape, double fill, unsigned seed, bool complex = false);
/// Clears all but two of each four along the rows.
Elements twoOfEachFour(Elements matrix, unsigned seed);

/// alpha a b + beta c by the definition.
Elements multiplyAdd(std::complex<double> alpha, const Elements& a, const Elements& b,
                     std::complex<double> beta, Elements c);
/// As a tensor of that type holds them: rounded, or for integers wrapped.
Elements roundedTo(ElementType type, Elements elements);

/// Built on the host from the nonzeros.
Tensor tensorOf(const Elements& elements, ElementType type, const Format& format = {});

/// Follows the level arrays by plain recursion, apart from the code under test, and fails the test
/// where they break their format's order.
Elements elementsOf(const Tensor& tensor);

}  // namespace spargo::testing
