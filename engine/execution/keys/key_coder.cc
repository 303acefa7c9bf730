#include "engine/execution/keys/key_coder.h"

#include <algorithm>

#include "engine/types/utf8.h"
#include "engine/vector/compared_form.h"
#include "engine/vector/masks.h"
#include "engine/vector/selection.h"
#include "engine/vector/sort_keys.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// Numerics that are no small integer at the coder's scale are numbered from here.
constexpr int64_t kFirstNumberedNumeric = int64_t{1} << 62;
// A dictionary with more entries than this for each row at hand is not worth encoding whole.
constexpr size_t kMaxEntriesPerRow = 8;
constexpr size_t kMaxKnownDictionaries = 64;
constexpr size_t kStringsWorthFreeing = 4096, kStringBytesWorthFreeing = size_t{512} << 10;
constexpr size_t kMaxReusedEntries = kBatchRows * kMaxEntriesPerRow;

bool IsSmall(Int128 integer) {
  return integer < kFirstNumberedNumeric - 1 && integer > -kFirstNumberedNumeric;
}

bool CountsMicroseconds(TypeId type) {
  return type == TypeId::kTimestamp || type == TypeId::kTimestampTz || type == TypeId::kTime;
}

Vector MapCodes(const Vector& column, const Vector& entry_codes) {
  if (column.layout == Layout::kInt8 && entry_codes.layout == Layout::kInt8 &&
      entry_codes.size <= 128) {
    Vector codes = Vector::Allocate(Layout::kInt8, column.size);
    LookUpBytes(entry_codes.values<uint8_t>(), entry_codes.size, column.values<int8_t>(),
                column.size, codes.mutable_values<uint8_t>());
    codes.bounds = entry_codes.bounds;
    return codes;
  }
  Vector entries = column;
  entries.dictionary = nullptr;
  entries = ConvertWidth(entries, Layout::kInt32);
  return Take(entry_codes,
              Selection(std::static_pointer_cast<const uint32_t>(entries.data), column.size));
}

}  // namespace

Vector KeyCoder::Encode(const Vector& column, bool add, DictionaryCodes& known) {
  if (column.constant) {
    Vector one = Encode(Expand(Slice(column, 0, 1)), add, known);
    one.constant = true;
    one.size = column.size;
    return Expand(one);
  }
  Vector codes;
  switch (type_.representation()) {
    case Representation::kInteger:
      return CountsMicroseconds(type_.id) ? Reduce(column, add) : column;
    case Representation::kFloat:
      return Reduce(AsOrderedIntegers(column), add);
    case Representation::kNumeric:
      codes = EncodeNumerics(column, add);
      break;
    case Representation::kString:
      codes = column.dictionary ? EncodeCoded(column, add, known) : EncodeStrings(column, add);
      break;
    default:
      codes = EncodeBySortKey(column, add);
  }
  codes.nulls = column.nulls;
  return codes;
}

Vector KeyCoder::Reduce(const Vector& integers, bool add) {
  if (!add) return factor_.Divide(integers);
  const uint64_t before = factor_.value();
  Vector quotients = factor_.Fit(integers);
  if (before != 0) stretch_ *= before / factor_.value();
  return quotients;
}

Vector KeyCoder::EncodeCoded(const Vector& column, bool add, DictionaryCodes& known) {
  for (const auto& [dictionary, codes] : known) {
    if (dictionary == column.dictionary) return MapCodes(column, codes);
  }
  if (column.dictionary->size > column.size * kMaxEntriesPerRow) {
    return EncodeStrings(Flatten(column), add);
  }
  if (known.size() == kMaxKnownDictionaries) known.clear();
  known.emplace_back(column.dictionary, Narrow(EncodeStrings(*column.dictionary, add)));
  return MapCodes(column, known.back().second);
}

Vector KeyCoder::EncodeStrings(const Vector& column, bool add) {
  if (!EqualsAsHeld(type_)) return EncodeBySortKey(column, add);
  const std::span strings(column.values<std::string_view>(), column.size);
  if (type_.id != TypeId::kBpchar) return Intern(strings, add);
  std::vector<std::string_view> trimmed(strings.begin(), strings.end());
  for (std::string_view& string : trimmed) string = WithoutPadding(string);
  return Intern(trimmed, add);
}

Vector KeyCoder::EncodeNumerics(const Vector& column, bool add) {
  if (!scale_) scale_ = column.scale;
  if (column.layout <= Layout::kInt64 && column.scale == scale_) {
    Vector codes = column;
    if (!IsSmall(codes.bounds.min) || !IsSmall(codes.bounds.max)) codes.bounds = ExactBounds(codes);
    if (IsSmall(codes.bounds.min) && IsSmall(codes.bounds.max)) return codes;
  }
  Vector codes = Vector::Allocate(Layout::kInt64, column.size);
  auto* out = codes.mutable_values<int64_t>();
  const auto other_rows = AllocateArray<uint32_t>(column.size);
  size_t others = 0;
  for (size_t row = 0; row < column.size; ++row) {
    const Value value = column.ValueAt(type_, row);
    const auto integer = value.is_null() ? Int128{0} : value.numeric().Unscaled(*scale_);
    if (integer && IsSmall(*integer)) {
      out[row] = static_cast<int64_t>(*integer);
    } else {
      other_rows.get()[others++] = row;
    }
  }
  if (others == 0) return codes;
  const Vector ids = EncodeBySortKey(Take(column, Selection(other_rows, others)), add);
  for (size_t i = 0; i < others; ++i) {
    out[other_rows.get()[i]] = kFirstNumberedNumeric + ids.values<int32_t>()[i];
  }
  return codes;
}

Vector KeyCoder::EncodeBySortKey(const Vector& column, bool add) {
  const Vector keys = EqualityKeys(type_, column);
  return Intern({keys.values<std::string_view>(), keys.size}, add);
}

Vector KeyCoder::Intern(std::span<const std::string_view> strings, bool add) {
  Vector ids = Vector::Allocate(Layout::kInt32, strings.size());
  auto* out = ids.mutable_values<int32_t>();
  if (add) {
    if (!interner_) interner_ = std::make_unique<StringInterner>();
    interner_->Add(strings, out);
  } else if (interner_) {
    interner_->Find(strings, out);
  } else {
    std::fill_n(out, strings.size(), kMissingKey);
  }
  ids.bounds = {add ? 0 : kMissingKey, interner_ ? static_cast<int64_t>(interner_->size()) - 1 : 0};
  return ids;
}

void KeyCoder::Shrink(DictionaryCodes& known) {
  // The entries of a dictionary that is still in use would only be numbered again.
  const size_t reused = known.empty() ? 0 : std::min(known.back().first->size, kMaxReusedEntries);
  if (!interner_) return;
  const bool has_long_ones =
      interner_->size() > 2 * reused && interner_->MemoryBytes() >= kStringBytesWorthFreeing;
  if (interner_->size() < kStringsWorthFreeing + reused && !has_long_ones) return;
  interner_->Clear();
  known.clear();
}

}  // namespace threescore
