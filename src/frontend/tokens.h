// MLIR's text in rough pieces, for what must look at it before the parser does.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace spargo::frontend {

class Tokens {
public:
  explicit Tokens(llvm::StringRef text) : rest_(text.ltrim()) {}

  bool atEnd() const { return rest_.empty(); }
  llvm::StringRef rest() const { return rest_; }
  /// The next comment, string, word or sign.
  llvm::StringRef take();

private:
  llvm::StringRef rest_;
};

}  // namespace spargo::frontend
