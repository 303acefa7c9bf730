// Numeric against GMP's rationals, with many values near the limits of 64 and 128 bits.
#include "engine/types/numeric.h"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <random>

#include "engine/base/error.h"
#include "engine/types/numeric_math.h"
#include "engine/types/value.h"

namespace threescore {
namespace {

using Rounding = Numeric::Rounding;

constexpr int kTrials = 2000;

mpq_class TenTo(int exponent) {
  const mpq_class power("1" + std::string(std::abs(exponent), '0'));
  return exponent < 0 ? 1 / power : power;
}

mpq_class Exact(const Numeric& numeric) {
  std::string digits = numeric.ToString();
  std::erase(digits, '.');
  return mpq_class(digits, 10) / TenTo(numeric.scale());
}

mpq_class Floor(const mpq_class& x) {
  mpz_class whole;
  mpz_fdiv_q(whole.get_mpz_t(), x.get_num_mpz_t(), x.get_den_mpz_t());
  return whole;
}

mpq_class Rounded(const mpq_class& x, int scale, Rounding rounding) {
  const mpq_class units = x * TenTo(scale);
  if (rounding == Rounding::kFloor) return Floor(units) / TenTo(scale);
  if (rounding == Rounding::kCeiling) return -Floor(-units) / TenTo(scale);
  const mpq_class bias(rounding == Rounding::kHalfAway ? "1/2" : "0");
  return sgn(x) * Floor(abs(units) + bias) / TenTo(scale);
}

class NumericTest : public testing::Test {
 protected:
  int Below(int limit) { return static_cast<int>(random_() % limit); }

  std::string RandomText() {
    constexpr int kLengths[] = {1, 2, 5, 18, 19, 20, 36, 37, 38, 38, 39, 40, 80};
    const int length = kLengths[Below(std::size(kLengths))], style = Below(4);
    std::string digits(1, static_cast<char>('0' + Below(10)));
    while (std::ssize(digits) < length) {
      digits += style == 0 ? '9' : style == 1 ? '0' : static_cast<char>('0' + Below(10));
    }
    const int scale = Below(3) == 0 ? 0 : Below(45);
    return fmt::format("{}{}e-{}", Below(2) == 0 ? "-" : "", digits, scale);
  }
  Numeric Random() { return Numeric::Parse(RandomText()); }

 private:
  std::mt19937_64 random_{60};
};

TEST_F(NumericTest, ReadsAndPrintsExactly) {
  for (int i = 0; i < kTrials; ++i) {
    const std::string text = RandomText();
    const size_t e = text.find('e');
    const int exponent = std::stoi(text.substr(e + 1));
    const Numeric x = Numeric::Parse(text);
    ASSERT_EQ(Exact(x), mpq_class(text.substr(0, e), 10) * TenTo(exponent)) << text;
    ASSERT_EQ(x.scale(), -exponent);
    ASSERT_EQ(Numeric::Decode(x.Encode()).ToString(), x.ToString());
    ASSERT_EQ(x.ToDouble(), std::stod(text)) << text;
  }
}

TEST_F(NumericTest, ArithmeticIsExact) {
  for (int i = 0; i < kTrials; ++i) {
    const Numeric a = Random(), b = Random();
    SCOPED_TRACE(a.ToString() + " " + b.ToString());
    const mpq_class x = Exact(a), y = Exact(b);
    ASSERT_EQ(Exact(a + b), x + y);
    ASSERT_EQ(Exact(a - b), x - y);
    ASSERT_EQ(Exact(a * b), x * y);
    ASSERT_EQ((a + b).scale(), std::max(a.scale(), b.scale()));
    ASSERT_EQ((a * b).scale(), a.scale() + b.scale());
    if (y == 0) continue;
    const Numeric quotient = a / b;
    ASSERT_EQ(Exact(quotient), Rounded(x / y, quotient.scale(), Rounding::kHalfAway));
    ASSERT_EQ(Exact(a % b), x - y * Rounded(x / y, 0, Rounding::kTowardZero));
  }
}

TEST_F(NumericTest, RoundsInEveryMode) {
  for (int i = 0; i < kTrials; ++i) {
    const Numeric a = Random();
    const int scale = Below(90) - 42;
    const auto rounding = static_cast<Rounding>(Below(4));
    const Numeric rounded = a.Round(scale, rounding);
    ASSERT_EQ(Exact(rounded), Rounded(Exact(a), scale, rounding)) << a.ToString() << " " << scale;
    ASSERT_EQ(rounded.scale(), std::max(scale, 0));
  }
}

TEST_F(NumericTest, HasAFastFormWhenWholeAndShort) {
  for (int i = 0; i < kTrials; ++i) {
    const Numeric a = Random();
    const int scale = Below(45);
    const mpq_class units = Exact(a) * TenTo(scale);
    const std::optional<Int128> unscaled = a.Unscaled(scale);
    ASSERT_EQ(unscaled.has_value(), units.get_den() == 1 && abs(units) < TenTo(kMaxFastDigits));
    if (unscaled) ASSERT_EQ(Numeric(*unscaled, scale), a);
  }
}

TEST_F(NumericTest, OrdersByValue) {
  const auto key = [](const Numeric& numeric) {
    std::string bytes;
    AppendSortKey(TypeId::kNumeric, Value(numeric), bytes);
    return bytes;
  };
  for (int i = 0; i < kTrials; ++i) {
    const Numeric a = Random(), b = Below(4) == 0 ? a.Round(a.scale() + 30) : Random();
    const std::strong_ordering order = cmp(Exact(a), Exact(b)) <=> 0;
    ASSERT_EQ(a <=> b, order);
    ASSERT_EQ(key(a) <=> key(b), order);
    ASSERT_EQ(a.TrimScale().Encode() == b.TrimScale().Encode(), order == 0);
    const Numeric ascending[] = {Numeric::Infinity(true), a, Numeric::Infinity(false),
                                 Numeric::NaN()};
    ASSERT_TRUE(std::ranges::is_sorted(ascending, std::less_equal()));
    ASSERT_TRUE(std::ranges::is_sorted(ascending, std::less_equal(), key));
  }
}

TEST_F(NumericTest, SquareRootIsTheNearest) {
  for (int i = 0; i < kTrials; ++i) {
    const Numeric a = Random().Abs(), root = Sqrt(a);
    const mpq_class half = TenTo(-root.scale()) / 2, r = Exact(root);
    ASSERT_LT(Exact(a), (r + half) * (r + half));
    if (r > 0) ASSERT_GE(Exact(a), (r - half) * (r - half));
  }
}

TEST(NumericLimitsTest, AreThoseOfPostgres) {
  EXPECT_EQ(Numeric::Parse("9e131071").ToString().size(), 131'072U);
  EXPECT_THROW(Numeric::Parse("1e131072"), SqlError);
  EXPECT_THROW(Numeric::Parse("9e131071") + Numeric::Parse("1e131071"), SqlError);
  EXPECT_EQ(Numeric::Parse("1e-16383").scale(), 16'383);
  EXPECT_THROW(Numeric::Parse("1e-16384"), SqlError);
  EXPECT_EQ((Numeric::Parse("5e-16383") * Numeric::Parse("0.1")), Numeric::Parse("1e-16383"));
}

}  // namespace
}  // namespace threescore
