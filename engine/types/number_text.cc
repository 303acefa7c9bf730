#include "engine/types/number_text.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "engine/base/error.h"
#include "engine/types/limits.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

// significand * 10^exponent
struct ScientificForm {
  uint64_t significand = 0;
  int exponent = 0;
};

// Reads what to_chars writes of a value that is not negative, such as "1.25e+03".
ScientificForm ReadScientific(std::string_view text) {
  ScientificForm form;
  const size_t e = text.find('e');
  for (const char c : text.substr(0, e)) {
    if (c != '.') form.significand = form.significand * 10 + (c - '0');
  }
  std::from_chars(&text[e + 1] + (text[e + 1] == '+'), text.end(), form.exponent);
  form.exponent -= e > 1 ? static_cast<int>(e) - 2 : 0;
  return form;
}

// Whether it lies exactly between two floats, which takes one bit more than they have.
template <typename Real>
bool IsMidpoint(ScientificForm form) {
  constexpr int kMostFives = 23;
  if (form.significand == 0 || form.exponent < 0 || form.exponent > kMostFives) return false;
  const UInt128 odd_part = (PowerOfTen(form.exponent) >> form.exponent) *
                           (form.significand >> std::countr_zero(form.significand));
  return std::bit_width(odd_part) == std::numeric_limits<Real>::digits + 1;
}

// PostgreSQL never prints a midpoint, though it would read back right: 1e23
// is 9.999999999999999e22.
template <typename Real>
ScientificForm ShortestForm(Real magnitude) {
  constexpr auto kScientific = std::chars_format::scientific;
  char text[kMaxWrittenBytes];
  ScientificForm form =
      ReadScientific({text, std::to_chars(text, std::end(text), magnitude, kScientific).ptr});
  if (!IsMidpoint<Real>(form)) return form;
  for (int decimals = CountDigits(form.significand);; ++decimals) {
    char* const end = std::to_chars(text, std::end(text), magnitude, kScientific, decimals).ptr;
    Real read_back = 0;
    std::from_chars(text, end, read_back);
    form = ReadScientific({text, end});
    if (read_back == magnitude && !IsMidpoint<Real>(form)) return form;
  }
}

template <typename Real>
char* WriteFinite(Real real, int extra_digits, char* out) {
  constexpr int kDigits = std::numeric_limits<Real>::digits10;
  if (extra_digits < 1) {
    return std::to_chars(out, out + kMaxWrittenBytes, real, std::chars_format::general,
                         std::max(kDigits + extra_digits, 1))
        .ptr;
  }
  if (std::signbit(real)) *out++ = '-';
  const ScientificForm form = ShortestForm(std::abs(real));
  const auto significand = static_cast<int64_t>(form.significand);
  const int decimals = CountDigits(form.significand) - 1, exponent = form.exponent + decimals;
  if (exponent >= -4 && exponent < kDigits) {
    out = WriteDecimal(significand, std::max(-form.exponent, 0), out);
    return std::fill_n(out, std::max(form.exponent, 0), '0');
  }
  out = WriteBytes(exponent < 0 ? "e-" : "e+", WriteDecimal(significand, decimals, out));
  return WritePadded(std::abs(exponent), 2, out);
}

}  // namespace

char* WriteFloat(TypeId type, double real, int extra_digits, char* out) {
  if (std::isnan(real)) return WriteBytes("NaN", out);
  if (std::isinf(real)) return WriteBytes(real < 0 ? "-Infinity" : "Infinity", out);
  return type == TypeId::kFloat4 ? WriteFinite(static_cast<float>(real), extra_digits, out)
                                 : WriteFinite(real, extra_digits, out);
}

int64_t ParseInteger(TypeId type, std::string_view text) {
  std::string_view rest = TrimSpaces(text);
  const bool negative = TakeSign(rest);
  const std::string_view digits = TakeDigits(rest);
  const Int128 value = negative ? -DigitsValue(digits) : DigitsValue(digits);
  const bool oid = type == TypeId::kOid;  // A negative one wraps around.
  if (value < (oid ? INT32_MIN : MinOf(type)) || value > (oid ? UINT32_MAX : MaxOf(type))) {
    throw SqlError(SqlState::kNumericValueOutOfRange, "value \"{}\" is out of range for type {}",
                   text, InfoOf(type).sql_name);
  }
  if (digits.empty() || !rest.empty()) ThrowInvalidSyntax(type, text);
  return oid ? static_cast<Oid>(value) : static_cast<int64_t>(value);
}

double ParseFloat(TypeId type, std::string_view text) {
  const std::string number(TrimSpaces(text));
  char* end = nullptr;
  errno = 0;
  const double real = type == TypeId::kFloat4 ? std::strtof(number.c_str(), &end)
                                              : std::strtod(number.c_str(), &end);
  if (errno == ERANGE && (real == 0 || std::isinf(real))) {
    throw SqlError(SqlState::kNumericValueOutOfRange, "\"{}\" is out of range for type {}", number,
                   InfoOf(type).sql_name);
  }
  if (number.empty() || *end != '\0') ThrowInvalidSyntax(type, text);
  return real;
}

}  // namespace threescore
