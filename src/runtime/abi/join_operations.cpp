#include "runtime/abi/join_operations.h"

#include "runtime/abi/structure_operations.h"
#include "support/abi_types.h"

namespace spargo::abi {

JoinFields JoinFields::of(const std::vector<Tensor>& sources, const std::vector<Scalar>& sizes,
                          const std::vector<std::int64_t>& indices,
                          const std::vector<std::int64_t>& cover,
                          const std::vector<std::int32_t>& loops) {
  JoinFields join{{.cover = cover, .loops = loops}};
  for (const Scalar size : sizes) {
    join.sizes.push_back(size.as<std::int64_t>());
    require(join.sizes.back() >= 0, "a loop has the negative size ", join.sizes.back());
  }
  auto next = indices.begin();
  for (const Tensor& source : sources) {
    structure::JoinOperand& operand = join.operands.emplace_back(source.pattern());
    for (const std::int64_t size : source.shape()) {
      const auto offset = next + std::ssize(sizes);
      operand.indices.push_back({{next, offset}, *offset});
      next = offset + 1;
      if (const auto loop = operand.indices.back().plainLoop())
        require(join.sizes[*loop] == size, "loop ", *loop, " has size ", join.sizes[*loop],
                ", which does not fit ", describe(source));
    }
  }
  return join;
}

Tensor runPattern(Context& context, JoinFields&& join, ResultType result) {
  const Format format = formatOf(result.type);
  require(!format.isStructured(), "a structured pattern follows from values, not from patterns");
  Tensor tensor(ElementType::I1, joinedPattern(context, join, format));
  checkShape(tensor, result.type);
  return tensor;
}

std::pair<Tensor, Tensor> runTerms(Context& context, JoinFields&& join, const Tensor* groups,
                                   std::optional<Scalar> from) {
  const std::optional start = from ? std::optional(from->as<std::int64_t>()) : std::nullopt;
  require(start.value_or(0) >= 0, "no part of the terms starts at ", start.value_or(0));
  for (std::size_t dimension = 0; groups != nullptr && dimension < groups->rank(); ++dimension)
    require(groups->size(dimension) == join.sizes[join.loops[dimension]], "the groups ",
            describe(*groups), " do not fit the loops");
  const Terms terms = listTerms(context, join, groups ? groups->pattern() : nullptr, start);
  return {Tensor(ElementType::I1, terms.pattern),
          Tensor(ElementType::I64, Shape(),
                 Buffer::fromVector(std::vector<std::int64_t>{terms.next.value_or(-1)}))};
}

}  // namespace spargo::abi
