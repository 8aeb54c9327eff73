#include "compiler/analysis/presence.h"

#include <bit>

using namespace mlir;

namespace spargo::compiler {
namespace {

/// A product of sums has exponentially many terms. Past this many, looser covers stand in.
constexpr std::size_t kMostTerms = 32;

Cover unionOfFirstMembers(const Cover& cover) {
  Cover loose;
  for (const SourceSet term : cover.terms())
    loose = loose | Cover::of(SourceSet{1} << std::countr_zero(term));
  return loose;
}

}  // namespace

SmallVector<unsigned> membersOf(SourceSet set) {
  SmallVector<unsigned> members;
  for (; set != 0; set &= set - 1)
    members.push_back(std::countr_zero(set));
  return members;
}

Cover Cover::of(SourceSet sources) {
  Cover cover;
  cover.terms_.push_back(sources);
  return cover;
}

void Cover::add(SourceSet term) {
  if (llvm::any_of(terms_, [&](SourceSet own) { return (own & ~term) == 0; }))
    return;
  llvm::erase_if(terms_, [&](SourceSet own) { return (term & ~own) == 0; });
  terms_.insert(llvm::lower_bound(terms_, term), term);
}

Cover operator|(Cover left, const Cover& right) {
  for (const SourceSet term : right.terms_)
    left.add(term);
  return left;
}

Cover operator&(const Cover& left, const Cover& right) {
  Cover both;
  for (const SourceSet first : left.terms_)
    for (const SourceSet second : right.terms_)
      both.add(first | second);
  return both;
}

Value Presence::buildFlag(OpBuilder& builder, Location location) const {
  if (!isNever() && !isAlways())
    return flag;
  return arith::ConstantOp::create(builder, location, builder.getBoolAttr(isAlways()));
}

Presence chooseCovers(const Presence& condition, const Presence& ifPresent,
                      const Presence& ifAbsent) {
  if (condition.isAlways() || condition.isNever()) {
    const Presence& chosen = condition.isAlways() ? ifPresent : ifAbsent;
    return {nullptr, chosen.possible, chosen.certain};
  }
  Presence chosen{nullptr, (condition.possible & ifPresent.possible) | ifAbsent.possible,
                  (condition.certain | ifAbsent.certain) & ifPresent.certain};
  if (chosen.possible.terms().size() > kMostTerms)
    chosen.possible = unionOfFirstMembers(chosen.possible);
  if (chosen.certain.terms().size() > kMostTerms)
    chosen.certain = Cover::nowhere();
  return chosen;
}

Presence choose(OpBuilder& builder, Location location, const Presence& condition,
                const Presence& ifPresent, const Presence& ifAbsent) {
  if (condition.isAlways() || condition.isNever())
    return condition.isAlways() ? ifPresent : ifAbsent;
  Presence chosen = chooseCovers(condition, ifPresent, ifAbsent);
  if (chosen.isAlways() || chosen.isNever())
    return chosen;
  const Value first = ifPresent.buildFlag(builder, location);
  const Value second = ifAbsent.buildFlag(builder, location);
  chosen.flag = builder.createOrFold<arith::SelectOp>(location, condition.flag, first, second);
  return chosen;
}

}  // namespace spargo::compiler
