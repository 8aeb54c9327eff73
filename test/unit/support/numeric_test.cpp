#include "support/numeric.h"

#include <gtest/gtest.h>

#include <cmath>

#include "support/element_type.h"

namespace spargo {
namespace {

TEST(BFloat16, RoundsTiesToEvenAndKeepsNan) {
  EXPECT_EQ(static_cast<float>(BFloat16(257.0F)), 256.0F);
  EXPECT_EQ(static_cast<float>(BFloat16(259.0F)), 260.0F);
  EXPECT_TRUE(std::isnan(static_cast<float>(BFloat16(std::bit_cast<float>(0x7f800001U)))));
}

TEST(Half, HasElevenBitsAndOverflowsToInfinity) {
  EXPECT_EQ(static_cast<float>(Half(2049.0F)), 2048.0F);
  EXPECT_TRUE(std::isinf(static_cast<float>(Half(70000.0F))));
}

TEST(NumericCast, RoundsOnceBesideATie) {
  const auto half = [](auto value) { return static_cast<float>(numericCast<Half>(value)); };
  const auto brain = [](auto value) { return static_cast<float>(numericCast<BFloat16>(value)); };
  EXPECT_EQ(half(2049.0 + 1e-9), 2050.0F);
  EXPECT_EQ(half(-2051.0 + 1e-9), -2050.0F);
  EXPECT_EQ(half(0x1p-25 + 0x1p-60), 0x1p-24F);
  EXPECT_TRUE(std::isinf(half(1e300)));
  EXPECT_EQ(brain((257 << 22) + 1), 258 * 0x1p22F);
  EXPECT_EQ(brain((std::int64_t{257} << 54) + 1), 258 * 0x1p54F);
  EXPECT_EQ(brain(-(std::int64_t{259} << 54) + 1), -258 * 0x1p54F);
}

TEST(ElementTypes, SumNarrowTypesWideAndKeepTheirNames) {
  EXPECT_EQ(sumType(ElementType::F16), ElementType::F32);
  EXPECT_EQ(sumType(ElementType::I8), ElementType::I32);
  EXPECT_EQ(sumType(ElementType::C32), ElementType::C32);
  EXPECT_EQ(parseElementType("complex<f64>"), kTypeOf<Complex<double>>);
  EXPECT_EQ(parseElementType("f128"), std::nullopt);
}

}  // namespace
}  // namespace spargo
