// The products that can be timed. Each has a file under suites/ and a line in suites.cpp.
#pragma once

#include <span>
#include <string_view>

#include "bench/session.h"

namespace spargo::bench {

struct Suite {
  std::string_view product;  ///< As --products spells it.
  void (*run)(Session& session);
};

std::span<const Suite> suites();

void runSpmv(Session& session);
void runTransposedSpmv(Session& session);
void runSpmm(Session& session);
void runSddmm(Session& session);
void runSpmm24(Session& session);
void runTransfers(Session& session);
void runAttention(Session& session);
void runSpgemm(Session& session);

}  // namespace spargo::bench
