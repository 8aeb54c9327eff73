#include "frontend/limits.h"

#include "frontend/tokens.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "mlir/Analysis/CallGraph.h"
#include "mlir/IR/IntegerSet.h"
#include "support/error.h"

using namespace mlir;

namespace spargo::frontend {
namespace {

constexpr int kDeepestNesting = 500;
constexpr int64_t kMostInlinedOps = 1'000'000;
constexpr int64_t kMostInlinedTensorOps = 50'000;

struct Size {
  int64_t ops = 0;
  int64_t tensorOps =
      0;  ///< Those of linalg and spargo, each of which costs as much as many others.
};

/// Follows how deep the tree is that the tokens so far stand for.
class Nesting {
public:
  /// Returns the depth at this token.
  int read(StringRef token, StringRef previous) {
    const auto isOneOf = [&](StringRef signs) {
      return token.size() == 1 && signs.contains(token.front());
    };
    int aliasDepth = 0;
    if (isOneOf("([{<")) {
      operators_.push_back(0);
      ++depth_;
    } else if (isOneOf(")]}>") && operators_.size() > 1) {
      // An expression in parentheses is an operand of the one around it.
      if (token != ")")
        endExpression();
      const int inner = operators_.pop_back_val();
      operators_.back() += inner;
      --depth_;
    } else if (isOneOf("+-*") || token == "floordiv" || token == "ceildiv" || token == "mod") {
      ++operators_.back();
      ++depth_;
    } else if (isOneOf(",=:")) {
      endExpression();
    } else if (const auto alias = aliasDepths_.find(token); alias != aliasDepths_.end()) {
      aliasDepth = alias->second;
    }

    if (operators_.size() == 1 && token == "=" && StringRef("#!").contains(previous.front()))
      defined_ = previous;
    else if (token == defined_ || (operators_.size() == 1 && token == "@"))
      defined_ = {};
    if (!defined_.empty())
      aliasDepths_[defined_] = std::max(aliasDepths_.lookup(defined_), depth_ + aliasDepth);
    return depth_ + aliasDepth;
  }

private:
  void endExpression() { depth_ -= std::exchange(operators_.back(), 0); }

  /// At the top and within each open bracket: those of the current expression.
  SmallVector<int> operators_ = {0};
  int depth_ = 0;
  StringRef defined_;  ///< The alias whose definition is being read.
  DenseMap<StringRef, int> aliasDepths_;
};

LogicalResult checkDivisors(ArrayRef<AffineExpr> expressions, Location location) {
  bool valid = true;
  for (const AffineExpr expression : expressions)
    expression.walk([&](AffineExpr part) {
      using enum AffineExprKind;
      if (!llvm::is_contained({Mod, FloorDiv, CeilDiv}, part.getKind()))
        return;
      const auto divisor = dyn_cast<AffineConstantExpr>(cast<AffineBinaryOpExpr>(part).getRHS());
      valid &= !divisor || divisor.getValue() > 0;
    });
  return valid
             ? success()
             : emitError(location, "the right side of mod, floordiv and ceildiv must be positive");
}

}  // namespace

void checkNesting(const Source& source) {
  Nesting nesting;
  StringRef previous = " ";
  for (Tokens tokens(source.text); !tokens.atEnd();) {
    const StringRef token = tokens.take();
    if (!token.starts_with("//") &&
        nesting.read(token, std::exchange(previous, token)) > kDeepestNesting)
      fail(ErrorKind::InvalidInput, source.name, ":",
           std::count(StringRef(source.text).begin(), token.begin(), '\n') + 1,
           ": error: brackets, aliases and operators are nested more than ", kDeepestNesting,
           " deep");
  }
}

LogicalResult checkDivisors(ModuleOp module) {
  const WalkResult walked = module.walk([](Operation* op) {
    return op->getAttrDictionary().walk(
        [&](AffineMapAttr map) -> WalkResult {
          return checkDivisors(map.getValue().getResults(), op->getLoc());
        },
        [&](IntegerSetAttr set) -> WalkResult {
          return checkDivisors(set.getValue().getConstraints(), op->getLoc());
        });
  });
  return failure(walked.wasInterrupted());
}

LogicalResult checkInlinedSizes(ModuleOp module) {
  const CallGraph calls(module);
  SymbolTableCollection symbols;
  // Callees come first. A recursive call is not inlined, and finds no size yet.
  DenseMap<const CallGraphNode*, Size> sizes;
  for (const CallGraphNode* function : llvm::post_order(&calls)) {
    if (function->isExternal())
      continue;
    Size size;
    function->getCallableRegion()->walk([&](Operation* op) {
      auto call = dyn_cast<CallOpInterface>(op);
      const Size inlined = call ? sizes.lookup(calls.resolveCallable(call, symbols)) : Size();
      size.ops += 1 + inlined.ops;
      size.tensorOps += inlined.tensorOps + (isa<linalg::LinalgOp>(op) ||
                                             op->getName().getDialectNamespace() == "spargo");
    });
    const auto refuse = [&](int64_t count, StringRef what, int64_t limit) {
      return emitError(function->getCallableRegion()->getParentOp()->getLoc())
             << "with its calls inlined, this function has " << count << " " << what
             << ", and the limit is " << limit << "; write the repetition as a loop";
    };
    if (size.ops > kMostInlinedOps)
      return refuse(size.ops, "ops", kMostInlinedOps);
    if (size.tensorOps > kMostInlinedTensorOps)
      return refuse(size.tensorOps, "ops on tensors", kMostInlinedTensorOps);
    sizes[function] = size;
  }
  return success();
}

}  // namespace spargo::frontend
