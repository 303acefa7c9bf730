#include "engine/formats/files/csv_text.h"

#include <algorithm>

#include "engine/vector/masks.h"

namespace threescore {

CsvText::CsvText(const LineSyntax& syntax, std::string_view text, std::shared_ptr<const void> owner)
    : text_(text),
      quote_(syntax.quote ? *syntax.quote : INT32_MAX),
      index_(syntax, text),
      owned_(std::make_shared<Owned>(Owned{std::move(owner)})) {
  FindRecords(syntax);
  auto record = records_.begin();
  for (const LineIndex::Irregular& irregular : index_.irregular()) {
    while (record != records_.end() && irregular.field >= record->first_field + record->fields) {
      ++record;
    }
    if (record == records_.end()) break;
    Unquote(*record, irregular.field - record->first_field);
  }
}

void CsvText::FindRecords(const LineSyntax& syntax) {
  const std::vector<uint32_t>& last_fields = index_.last_fields();
  const size_t whole_bytes = last_fields.empty() ? 0 : index_.FieldEnd(last_fields.back()) + 1;
  if (whole_bytes < text_.size()) index_.EndLine(1);
  records_.reserve(last_fields.size());
  const bool joins_line_ends = syntax.line_feed == '\n';
  uint32_t first = 0;
  for (const uint32_t last : last_fields) {
    const size_t end = index_.FieldEnd(last);
    const bool is_within_line_end = last == first && joins_line_ends && end > 0 &&
                                    end < text_.size() && text_.substr(end - 1, 2) == "\r\n";
    if (!is_within_line_end) records_.push_back({first, last - first + 1});
    first = last + 1;
  }
}

// Its bytes go to the place that the field has in the text, but in another buffer.
void CsvText::Unquote(Record& record, size_t field) {
  if (field >= unquoted_.size()) unquoted_.resize(field + 1);
  if (!unquoted_[field].empty() && unquoted_[field].back().first_field == record.first_field)
    return;
  if (owned_->unquoted == nullptr) owned_->unquoted = AllocateArray<char>(text_.size());
  const size_t number = record.first_field + field;
  std::string_view rest = Between(number, number).substr(1);
  char* const start = owned_->unquoted.get() + Position(number);
  char* out = start;
  const auto quote = static_cast<char>(quote_);
  while (true) {
    const size_t plain = std::min(rest.find(quote), rest.size());
    out += rest.copy(out, plain);
    rest.remove_prefix(std::min(plain + 1, rest.size()));
    if (!rest.starts_with(quote)) break;
    *out++ = quote;
    rest.remove_prefix(1);
  }
  record.has_text_after_quotes |= rest.find_first_not_of(' ') != std::string_view::npos;
  unquoted_[field].push_back({record.first_field, {start, out}});
}

std::string_view CsvText::Value(const Record& record, size_t field) const {
  if (field < unquoted_.size()) {
    const auto found =
        std::ranges::lower_bound(unquoted_[field], record.first_field, {}, &Unquoted::first_field);
    if (found != unquoted_[field].end() && found->first_field == record.first_field) {
      return found->value;
    }
  }
  const std::string_view raw = Between(record.first_field + field, record.first_field + field);
  if (raw.size() < 2 || raw[0] != quote_) return raw;
  return raw.substr(1, raw.size() - (raw.back() == quote_ ? 2 : 1));
}

Vector CsvText::Texts(std::span<const uint32_t> first_fields, size_t field,
                      const Spelling& spelling) const {
  const size_t rows = first_fields.size();
  Vector texts = Vector::Allocate(Layout::kString, rows);
  texts.heap = owned_;
  auto* const values = texts.mutable_values<std::string_view>();
  const Mask null_mask = AllocateArray<uint8_t>(rows);
  uint8_t* const nulls = null_mask.get();
  const uint32_t* const borders = index_.borders() + field;
  const char* const text = text_.data();
  const int quote = quote_;
  for (size_t row = 0; row < rows; ++row) {
    const uint32_t* const border = borders + first_fields[row];
    const uint32_t start = border[0] + 1, size = border[1] - start;
    const size_t quoted = (text[start] == quote) & (size >= 2);
    values[row] = {text + start + quoted, size - 2 * quoted};
    nulls[row] = size == 0;
  }
  const bool drops_spaces = spelling.spaces_fields && field > 0;
  const bool is_plain = !drops_spaces && !spelling.quotes_everything && spelling.null_text.empty();
  for (size_t row = 0; !is_plain && row < rows; ++row) {
    std::string_view& value = values[row];
    const bool is_bare = value.data() == text + Position(first_fields[row] + field);
    if (is_bare && drops_spaces && value.starts_with(' ')) value.remove_prefix(1);
    if (!is_bare && !spelling.quotes_everything) continue;
    if (value == spelling.null_text) value.remove_suffix(value.size());
    nulls[row] = value.empty();
  }
  if (field < unquoted_.size()) {
    auto row = first_fields.begin();
    for (const auto& [first_field, value] : unquoted_[field]) {
      while (row != first_fields.end() && *row < first_field) ++row;
      if (row != first_fields.end() && *row == first_field)
        values[row - first_fields.begin()] = value;
    }
  }
  if (CountSet(nulls, rows) > 0) texts.nulls = null_mask;
  return texts;
}

}  // namespace threescore
