// upper, lower and initcap, by the C library's tables for C.UTF-8, as in PostgreSQL, unless the
// collation has rules of its own.
#include "engine/functions/letter_case.h"

#include <cwctype>
#include <utility>

#include "engine/functions/rowwise.h"
#include "engine/functions/vector_strings.h"
#include "engine/types/collation.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

using Case = Collation::Case;

template <Case Wanted>
std::string ChangeCase(std::string_view text) {
  const locale_t locale = UnicodeLocale();
  std::string changed;
  for (bool in_word = false; !text.empty();) {
    const wint_t letter = TakeCodePoint(text);
    const bool upper = Wanted == Case::kUpper || (Wanted == Case::kWordInitials && !in_word);
    AppendCodePoint(upper ? towupper_l(letter, locale) : towlower_l(letter, locale), changed);
    if (Wanted == Case::kWordInitials) in_word = iswalnum_l(letter, locale) != 0;
  }
  return changed;
}

std::string_view Same(std::string_view text) { return text; }

// Copies the strings into one buffer, and changes its ASCII letters in one pass.
template <Case Wanted>
Vector ChangeCaseOfAll(const Call& call) {
  Vector result = Rowwise<Same>(call);
  const std::span texts(result.mutable_values<std::string_view>(), result.size);
  size_t total = 0;
  for (const std::string_view text : texts) total += text.size();
  const auto bytes = AllocateArray<char>(total);
  for (char* next = bytes.get(); std::string_view & text : texts) {
    char* const start = std::exchange(next, QuickCopy(text, next));
    text = {start, next};
  }
  const uint8_t seen = Vectorized([total, all = reinterpret_cast<uint8_t*>(bytes.get())] {
    constexpr uint8_t kFirst = Wanted == Case::kUpper ? 'a' : 'A';
    uint8_t bits = 0;
    for (size_t i = 0; i < total; ++i)
      bits |= all[i] ^= static_cast<uint8_t>(all[i] - kFirst) < 26 ? 32 : 0;
    return bits;
  });
  // A few texts that are not ASCII need not slow down the rest.
  if (seen >= 0x80) {
    StringBuilder out(call.rows, total);
    for (const std::string_view text : texts) {
      IsAscii(text) ? QuickAppend(text, out) : out.Append(ChangeCase<Wanted>(text));
      out.EndRow();
    }
    return out.Finish();
  }
  result.contiguous = true;
  result.heap = bytes;
  return result;
}

template <Case Wanted>
std::string ChangeCaseByCollation(const Call& call, std::string_view text) {
  return call.argument_types[0].collation->ChangeCase(Wanted, text);
}

template <Case Wanted>
Vector WithCase(const Call& call) {
  const Collation* collation = call.argument_types[0].collation.get();
  if (collation != nullptr && collation->has_own_cases())
    return Rowwise<ChangeCaseByCollation<Wanted>>(call);
  if constexpr (Wanted == Case::kWordInitials) return Rowwise<ChangeCase<Wanted>>(call);
  return ChangeCaseOfAll<Wanted>(call);
}

}  // namespace

locale_t UnicodeLocale() {
  static const locale_t kLocale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  CHECK(kLocale != nullptr);
  return kLocale;
}

void RegisterLetterCase(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(registry, {
                           {"upper", {kText}, kText, WithCase<Case::kUpper>, kNeverFails},
                           {"lower", {kText}, kText, WithCase<Case::kLower>, kNeverFails},
                           {"initcap", {kText}, kText, WithCase<Case::kWordInitials>, kNeverFails},
                       });
}

}  // namespace threescore
