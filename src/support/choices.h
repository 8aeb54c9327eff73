// The options that take one of a few words, with those words, for every front end.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "support/error.h"

namespace spargo {

enum class KernelChoice { Auto, Native, Vendor };
enum class TransferMode { Auto, RegularDma, PinnedDma, ZeroCopy };
/// cuSPARSE's SpGEMM algorithms, from fastest to most frugal.
enum class SpgemmAlgorithm { Auto, Alg1, Alg2, Alg3 };

/// In the order of the choice's values.
template <typename Choice>
inline constexpr auto kWordsFor = nullptr;
template <>
inline constexpr std::array kWordsFor<KernelChoice> = {"auto", "native", "vendor"};
template <>
inline constexpr std::array kWordsFor<TransferMode> = {"auto", "regular-dma", "pinned-dma",
                                                       "zero-copy"};
template <>
inline constexpr std::array kWordsFor<SpgemmAlgorithm> = {"auto", "alg1", "alg2", "alg3"};
template <>
inline constexpr std::array kWordsFor<bool> = {"false", "true"};

template <typename Choice>
const char* wordFor(Choice choice) {
  return kWordsFor<Choice>[static_cast<std::size_t>(choice)];
}

/// Another word is an error that names `option` and lists the choices.
template <typename Choice>
Choice parseChoice(std::string_view option, std::string_view word) {
  std::string words;
  for (std::size_t place = 0; place < kWordsFor<Choice>.size(); ++place) {
    if (word == kWordsFor<Choice>[place])
      return static_cast<Choice>(place);
    words += concat(place == 0 ? "" : ", ", kWordsFor<Choice>[place]);
  }
  fail(ErrorKind::InvalidInput, option, " must be one of ", words, ", but is '", word, "'");
}

}  // namespace spargo
