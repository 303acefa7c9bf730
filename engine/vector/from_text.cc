// FromText of wire_form.h: a loop for each common type, which asks ParseText about unusual values.
#include <algorithm>
#include <charconv>
#include <cstring>

#include "engine/types/bytes_text.h"
#include "engine/types/datetime_text.h"
#include "engine/types/json/json_forms.h"
#include "engine/types/limits.h"
#include "engine/types/time_zone.h"
#include "engine/types/typmod.h"
#include "engine/types/utf8.h"
#include "engine/vector/nested_forms.h"
#include "engine/vector/plain_text.h"
#include "engine/vector/string_builder.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"
#include "engine/vector/wire_form.h"

namespace threescore {
namespace {

using MaybeInteger = std::optional<int64_t>;

template <typename Real>
std::optional<double> ReadFloat(std::string_view text) {
  Real real = 0;
  const auto read = std::from_chars(text.begin(), text.end(), real);
  if (read.ec != std::errc() || read.ptr != text.end()) return std::nullopt;
  return real;
}

MaybeInteger ReadBool(std::string_view text) {
  if (text == "t" || text == "true" || text == "1") return 1;
  if (text == "f" || text == "false" || text == "0") return 0;
  return std::nullopt;
}

class ColumnReader {
 public:
  ColumnReader(const Type& type, const Vector& texts, const FormatSettings& settings)
      : type_(type),
        vector_(texts),
        texts_(texts.values<std::string_view>(), texts.size),
        nulls_(texts.nulls.get()),
        settings_(settings) {}

  // Leaves the NULLs to the caller.
  Vector Read() {
    using enum TypeId;
    const TypeId id = type_.id;
    if (IsText(id)) return ReadStrings();
    if (IsJsonType(id)) return ReadDocuments();
    if (type_.children != nullptr && !IsCatalogVector(type_))
      return NestedFromText(type_, vector_, settings_, checked_row_);
    if (IsInteger(id)) {
      return ReadIntegers(
          [min = MinOf(id), max = MaxOf(id)](std::string_view text) {
            const MaybeInteger integer = plain::ReadInteger(text);
            return integer && *integer >= min && *integer <= max ? integer : std::nullopt;
          },
          ReadShortNumbers(0, MinOf(id), MaxOf(id)));
    }
    if (IsFloat(id)) {
      return *ReadRows<double>(id == kFloat4 ? ReadFloat<float> : ReadFloat<double>,
                               [](const Value& value) { return std::optional(value.real()); });
    }
    if (id == kDate) return ReadIntegers(plain::DateReader());
    if (id == kTime || id == kTimestamp || id == kTimestampTz) return ReadTimes();
    if (id == kBytea && std::ranges::none_of(texts_, [](auto text) {
          return text.find('\\') != std::string_view::npos;
        })) {
      return vector_;
    }
    if (id == kInterval && type_.typmod < 0) return ReadIntervals();
    if (id == kBytea || id == kUuid) return ReadBytes(id == kUuid ? ParseUuid : ParseBytea);
    if (id == kBool) return ReadIntegers(ReadBool);
    if (id == kNumeric) {
      if (auto narrow = type_.typmod < 0 ? ReadAnyScale() : ReadFixedScale()) return *narrow;
    }
    std::vector<Value> values(texts_.size());
    for (size_t row = 0; row < values.size(); ++row) {
      if (!IsNull(row)) values[row] = Parse(row);
    }
    return Vector::FromValues(type_, values);
  }

  // After an error, the row that raised it.
  size_t checked_row() const { return checked_row_; }

 private:
  bool IsNull(size_t row) const { return nulls_ != nullptr && nulls_[row] != 0; }

  [[gnu::noinline]] Value Parse(size_t row) {
    checked_row_ = row;
    return ParseText(type_, texts_[row], settings_);
  }

  // A first pass, in SIMD: each row's value or kDeclined, also for NULLs. Nothing for a large
  // scale.
  std::optional<Vector> ReadShortNumbers(size_t scale, int64_t min, int64_t max) const {
    if (scale > plain::ShortNumberReader::kMaxScale) return std::nullopt;
    Vector result = Vector::Allocate(Layout::kInt64, texts_.size());
    auto* const words = result.mutable_values<uint64_t>();
    std::ranges::transform(texts_, words, plain::LoadDigits);
    ForEachRow(texts_.size(),
               [words, texts = texts_.data(), read = plain::ShortNumberReader(scale, min, max)](
                   size_t row) { words[row] = read(words[row], texts[row].size()); });
    return result;
  }

  // Takes what `first_pass` has read, or else read_plain(text), or else extract(the parsed value).
  // Gives up if that declines too.
  template <typename T, typename ReadPlain, typename Extract>
  std::optional<Vector> ReadRows(ReadPlain read_plain, Extract extract,
                                 const std::optional<Vector>& first_pass = {}) {
    Vector result = first_pass ? *first_pass : Vector::Allocate(LayoutOf<T>(), texts_.size());
    if (first_pass && nulls_ == nullptr) {
      if (texts_.empty() || ExactBounds(result).min != plain::kDeclined) return result;
    }
    T* const out = result.mutable_values<T>();
    const std::span texts = texts_;
    const uint8_t* const nulls = nulls_;
    T last{};
    for (size_t row = 0; row < texts.size(); ++row) {
      if (nulls != nullptr && nulls[row] != 0) continue;
      std::optional<T> value = first_pass && out[row] != static_cast<T>(plain::kDeclined)
                                   ? out[row]
                                   : read_plain(texts[row]);
      if (!value) [[unlikely]] {
        value = extract(Parse(row));
        if (!value) return std::nullopt;
      }
      out[row] = last = *value;
    }
    // A value that is there anyway widens no bounds.
    for (size_t row = 0; nulls != nullptr && row < texts.size(); ++row) {
      if (nulls[row] != 0) out[row] = last;
    }
    return result;
  }

  template <typename ReadPlain>
  Vector ReadIntegers(ReadPlain read_plain, const std::optional<Vector>& first_pass = {}) {
    return Narrow(*ReadRows<int64_t>(
        read_plain, [](const Value& value) { return MaybeInteger(value.integer()); }, first_pass));
  }

  Vector ReadIntervals() {
    Vector result = Vector::Allocate(Layout::kInterval, texts_.size());
    for (size_t& row = checked_row_; row < texts_.size(); ++row) {
      result.mutable_values<Interval>()[row] =
          IsNull(row) ? Interval() : ParseInterval(texts_[row], -1, settings_.interval_style);
    }
    return result;
  }

  Vector ReadBytes(std::string (*parse)(std::string_view)) {
    StringBuilder builder(texts_.size());
    for (size_t& row = checked_row_; row < texts_.size(); builder.EndRow(), ++row) {
      if (!IsNull(row)) builder.Append(parse(texts_[row]));
    }
    return builder.Finish();
  }

  Vector ReadTimes() {
    const TypeId id = type_.id;
    const size_t decimals = type_.typmod < 0 ? 6 : type_.typmod;
    const TimeZone zone =
        id == TypeId::kTimestampTz ? TimeZone::Get(settings_.time_zone) : TimeZone();
    return ReadIntegers([&](std::string_view text) -> MaybeInteger {
      const MaybeInteger local = id == TypeId::kTime ? plain::TakeTime(text, decimals)
                                                     : plain::TakeTimestamp(text, decimals);
      if (!local) return std::nullopt;
      if (id != TypeId::kTimestampTz)
        return text.empty() || plain::ReadOffset(text) ? local : std::nullopt;
      const MaybeInteger offset =
          text.empty() ? zone.OffsetOfLocal(*local) : plain::ReadOffset(text);
      return offset ? MaybeInteger(*local - *offset) : std::nullopt;
    });
  }

  static MaybeInteger NarrowUnscaled(const Numeric& numeric) {
    const std::optional<Int128> unscaled = numeric.Unscaled(numeric.scale());
    if (!unscaled || *unscaled != static_cast<int64_t>(*unscaled)) return std::nullopt;
    return static_cast<int64_t>(*unscaled);
  }

  // This and the next give up on what does not fit in 64 bits.
  std::optional<Vector> ReadFixedScale() {
    const int digits = std::min<int>(type_.precision(), plain::kMaxDigits);
    if (type_.scale() < 0 || type_.scale() > digits) return std::nullopt;
    const size_t scale = type_.scale();
    const auto limit = static_cast<int64_t>(PowerOfTen(digits));
    const auto read_plain = [scale, limit](std::string_view text) -> MaybeInteger {
      const std::optional<plain::Decimal> decimal = plain::ReadDecimal(text);
      if (!decimal || decimal->scale > scale || decimal->whole_digits + scale > plain::kMaxDigits) {
        return std::nullopt;
      }
      const int64_t unscaled =
          decimal->unscaled * static_cast<int64_t>(PowerOfTen(scale - decimal->scale));
      return unscaled > -limit && unscaled < limit ? MaybeInteger(unscaled) : std::nullopt;
    };
    std::optional<Vector> result = ReadRows<int64_t>(
        read_plain, [](const Value& value) { return NarrowUnscaled(value.numeric()); },
        ReadShortNumbers(scale, 1 - limit, limit - 1));
    if (!result) return std::nullopt;
    result->scale = scale;
    return Narrow(*result);
  }

  std::optional<Vector> ReadAnyScale() {
    Vector result = Vector::Allocate(Layout::kInt64, texts_.size());
    int64_t* const values = result.mutable_values<int64_t>();
    const auto scales = AllocateArray<uint8_t>(texts_.size());
    uint8_t least_scale = UINT8_MAX;
    for (size_t row = 0; row < texts_.size(); ++row) {
      if (IsNull(row)) continue;
      const std::optional<plain::Decimal> decimal = plain::ReadDecimal(texts_[row]);
      if (!decimal) return std::nullopt;
      values[row] = decimal->unscaled;
      scales.get()[row] = decimal->scale;
      least_scale = std::min(least_scale, scales.get()[row]);
      result.scale = std::max(result.scale, scales.get()[row]);
    }
    for (size_t row = 0; row < texts_.size(); ++row) {
      if (IsNull(row)) {
        values[row] = 0;
        scales.get()[row] = result.scale;
      }
      const auto factor = static_cast<int64_t>(PowerOfTen(result.scale - scales.get()[row]));
      if (__builtin_mul_overflow(values[row], factor, &values[row])) return std::nullopt;
    }
    if (least_scale < result.scale) result.display_scales = scales;
    return Narrow(result);
  }

  Vector ReadDocuments() {
    JsonReader reader(type_.id);
    StringBuilder builder(texts_.size());
    for (size_t row = 0; row < texts_.size(); builder.EndRow(), ++row) {
      checked_row_ = row;
      if (!IsNull(row)) builder.Append(reader.Read(texts_[row]));
    }
    return builder.Finish();
  }

  Vector ReadStrings() {
    if (type_.typmod < 0 && type_.id != TypeId::kName) return vector_;
    const size_t length = type_.id == TypeId::kName ? kMaxNameBytes : type_.max_length();
    size_t longest = 0;
    for (const std::string_view text : texts_) longest = std::max(longest, text.size());
    if (longest <= length) {
      if (type_.id != TypeId::kBpchar) return vector_;
      if (std::optional<Vector> padded = PadAscii(length)) return *padded;
    }
    StringBuilder builder(texts_.size());
    for (size_t row = 0; row < texts_.size(); builder.EndRow(), ++row) {
      if (IsNull(row)) continue;
      checked_row_ = row;
      const FittedText fitted = FitText(type_, texts_[row], Excess::kError);
      builder.Append(fitted.kept);
      if (fitted.padding > 0) builder.Append(std::string(fitted.padding, ' '));
    }
    return builder.Finish();
  }

  // Pads to `length` bytes, which is right unless some text turns out not to be ASCII.
  std::optional<Vector> PadAscii(size_t length) const {
    constexpr size_t kMaxLength = 4096;  // Beyond it the builder bounds the memory.
    if (length > kMaxLength) return std::nullopt;
    constexpr size_t kStep = 32;  // Whole steps are copied; the next row overwrites the excess.
    Vector result = Vector::Allocate(Layout::kString, texts_.size());
    auto* padded = result.mutable_values<std::string_view>();
    const auto bytes = AllocateArray<char>(texts_.size() * length);
    char* out = bytes.get();
    for (const std::string_view text : texts_) {
      for (size_t i = 0; i < text.size(); i += kStep) std::memcpy(out + i, &text[i], kStep);
      for (size_t i = text.size(); i < length; i += kStep) std::memset(out + i, ' ', kStep);
      *padded++ = {out, length};
      out += length;
    }
    if (!IsAscii({bytes.get(), out})) return std::nullopt;
    result.contiguous = true;
    result.heap = bytes;
    return result;
  }

  const Type& type_;
  const Vector& vector_;
  const std::span<const std::string_view> texts_;
  const uint8_t* const nulls_;
  const FormatSettings& settings_;
  size_t checked_row_ = 0;
};

}  // namespace

Vector FromText(const Type& type, const Vector& texts, const FormatSettings& settings,
                size_t* failed_row) {
  const Vector flat = Flatten(texts);
  ColumnReader reader(type, flat, settings);
  try {
    Vector result = reader.Read();
    result.nulls = flat.nulls;
    return result;
  } catch (const SqlError&) {
    if (failed_row != nullptr) *failed_row = reader.checked_row();
    throw;
  }
}

}  // namespace threescore
