#include "engine/types/typmod.h"

#include "engine/base/error.h"
#include "engine/types/bit_string.h"
#include "engine/types/calendar.h"
#include "engine/types/interval_typmod.h"
#include "engine/types/timetz.h"
#include "engine/types/utf8.h"

namespace threescore {
namespace {

int64_t RoundSeconds(int64_t micros, int precision) {
  const auto step = static_cast<int64_t>(PowerOfTen(6 - precision));
  if (__builtin_mul_overflow(DivideRounding(micros, step), step, &micros)) {
    ThrowOutOfRange(TypeId::kInterval);  // No other type comes so near the limits.
  }
  return micros;
}

Interval FitInterval(Interval interval, IntervalTypmod typmod) {
  const int last = typmod.LastField();
  if (last == IntervalTypmod::kYear) return {.months = interval.months / 12 * 12};
  if (last == IntervalTypmod::kMonth) return {.months = interval.months};
  int64_t& micros = interval.microseconds;
  if (last == IntervalTypmod::kDay) micros = 0;
  if (last == IntervalTypmod::kHour) micros -= micros % kMicrosPerHour;
  if (last == IntervalTypmod::kMinute) micros -= micros % kMicrosPerMinute;
  if (typmod.precision != IntervalTypmod::kAnyPrecision) {
    micros = RoundSeconds(micros, typmod.precision);
  }
  return interval;
}

}  // namespace

FittedText FitText(const Type& type, std::string_view text, Excess excess) {
  if (type.id == TypeId::kName) return {ClipToBytes(text, kMaxNameBytes)};
  if (type.typmod < 0) return {text};
  const std::string_view kept = FirstCharacters(text, type.max_length());
  if (excess == Excess::kError && !WithoutPadding(text.substr(kept.size())).empty()) {
    throw SqlError(SqlState::kStringDataRightTruncation, "value too long for type {}",
                   type.ToString());
  }
  return {kept, type.id == TypeId::kBpchar ? type.max_length() - CountCharacters(kept) : 0};
}

Value ApplyTypmod(const Type& type, Value value, Excess excess) {
  if (type.typmod < 0 && type.id != TypeId::kName) return value;
  if (IsText(type.id)) {
    const FittedText fitted = FitText(type, value.string(), excess);
    return Value(std::string(fitted.kept).append(fitted.padding, ' '));
  }
  if (IsBitString(type.id)) return Value(FitBits(type, value.string(), excess));
  if (type.id == TypeId::kNumeric) {
    return Value(value.numeric().Constrain(type.precision(), type.scale()));
  }
  if (type.id == TypeId::kInterval) {
    return Value(FitInterval(value.interval(), IntervalTypmod::Unpack(type.typmod)));
  }
  if (type.id == TypeId::kTimeTz) {
    const TimeTz zoned = TimeTz::Unpack(value.integer());
    return Value(TimeTz{RoundSeconds(zoned.time, type.typmod), zoned.offset}.Pack());
  }
  if (IsInfiniteTimestamp(value.integer())) return value;
  return Value(RoundSeconds(value.integer(), type.typmod));
}

}  // namespace threescore
