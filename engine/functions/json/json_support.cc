#include "engine/functions/json/json_support.h"

#include <algorithm>

#include "engine/functions/row_generators.h"
#include "engine/types/scan.h"
#include "engine/vector/arrays.h"
#include "engine/vector/masks.h"
#include "engine/vector/nullable_strings.h"

namespace threescore {

JsonResults::JsonResults(const Call& call, size_t expected_rows)
    : heap_(rowwise::HeapOfArguments(call)) {
  Reserve(expected_rows);
}

void JsonResults::Reserve(size_t capacity) {
  auto strings = AllocateArray<std::string_view>(capacity);
  auto nulls = AllocateArray<uint8_t>(capacity);
  std::copy_n(strings_.get(), rows_, strings.get());
  std::copy_n(nulls_.get(), rows_, nulls.get());
  strings_ = std::move(strings);
  nulls_ = std::move(nulls);
  capacity_ = capacity;
}

void JsonResults::AddCopy(std::string_view string) {
  copies_.AddRow(string);
  copied_rows_.push_back(rows_);
  Push(null_slot_, false);
}

Vector JsonResults::Finish() {
  Vector result{.layout = Layout::kString, .size = rows_, .data = strings_, .heap = heap_};
  if (CountSet(nulls_.get(), rows_) > 0) result.nulls = nulls_;
  if (!copied_rows_.empty()) {
    const Vector copies = copies_.Finish();
    for (size_t i = 0; i < copies.size; ++i) {
      strings_.get()[copied_rows_[i]] = copies.values<std::string_view>()[i];
    }
    result.heap = std::make_shared<std::array<std::shared_ptr<const void>, 2>>(
        std::array{heap_, copies.heap});
    copied_rows_.clear();
  }
  rows_ = 0;
  Reserve(0);
  return result;
}

const JsonKeys& KeysArgument::At(size_t row) {
  if (std::exchange(is_read_, true) && arrays_.constant) return keys_;
  keys_.clear();
  const ArrayEntry entry = EntryAt(arrays_, row);
  const Vector& elements = FlatElements(arrays_);
  for (size_t i = entry.offset; i < entry.offset + entry.length; ++i) {
    keys_.push_back(elements.IsNull(i) ? std::nullopt : std::optional(StringAt(elements, i)));
  }
  return keys_;
}

std::optional<int64_t> ParseJsonIndex(std::string_view step) {
  TakeWhile(step, IsSpace);
  const bool negative = TakeSign(step);
  const std::string_view digits = TakeDigits(step);
  const Int128 index = negative ? -DigitsValue(digits) : DigitsValue(digits);
  if (digits.empty() || !step.empty() || index < INT32_MIN || index > INT32_MAX)
    return std::nullopt;
  return static_cast<int64_t>(index);
}

std::unique_ptr<JsonWriter> MakeJsonWriter(TypeId type) {
  if (type == TypeId::kJsonb) return std::make_unique<JsonbBuilder>();
  return std::make_unique<JsonTextWriter>();
}

Vector WriteJsonRows(const Call& call, const std::function<bool(size_t, JsonWriter&)>& write) {
  const std::unique_ptr<JsonWriter> writer = MakeJsonWriter(call.result_type.id);
  NullableStrings results;
  for (size_t row = 0; row < call.rows; ++row) {
    call.environment.CheckCancelled();
    writer->Clear();
    const bool has_value = !IsNullRow(call, row) && write(row, *writer);
    results.Add(has_value ? std::optional(writer->bytes()) : std::nullopt);
  }
  return results.Finish();
}

std::optional<GeneratedRows> RowExpander::Next() {
  if (ready_ != nullptr) {
    if (std::optional<GeneratedRows> rows = ready_->Next()) return rows;
  }
  std::vector<uint32_t> counts(next_row_);
  size_t total = 0;
  for (; next_row_ < call_.rows && total < kBatchRows; ++next_row_) {
    counts.push_back(IsNullRow(call_, next_row_) ? 0 : Expand(next_row_) - total);
    total += counts.back();
  }
  if (total == 0) return std::nullopt;
  ready_ = GenerateAll(counts, TakeValues());
  return ready_->Next();
}

}  // namespace threescore
