#include "engine/vector/nested_forms.h"

#include <algorithm>

#include "engine/types/big_endian.h"
#include "engine/types/binary_form.h"
#include "engine/types/nested_text.h"
#include "engine/vector/access.h"
#include "engine/vector/arrays.h"
#include "engine/vector/booleans.h"
#include "engine/vector/nullable_strings.h"
#include "engine/vector/wire_form.h"

namespace threescore {
namespace {

ItemText TextAt(const Vector& texts, size_t row) {
  return texts.IsNull(row) ? std::nullopt : ItemText(StringAt(texts, row));
}

// Has join(row, out) write each row that is not NULL.
template <typename Join>
Vector JoinRows(const Vector& nested, const Join& join) {
  StringBuilder builder(nested.size);
  std::string text;
  for (size_t row = 0; row < nested.size; ++row) {
    text.clear();
    if (!nested.IsNull(row)) join(row, text);
    builder.AddRow(text);
  }
  return builder.Finish();
}

Vector ArraysToText(const Type& type, const Vector& vector, const FormatSettings& settings) {
  const Vector arrays = TrimElements(vector);
  const Vector texts = ToText(type.element(), FlatElements(arrays), settings);
  size_t first = 0;
  const ItemSource source = [&](size_t index) { return TextAt(texts, first + index); };
  return JoinRows(arrays, [&](size_t row, std::string& out) {
    first = EntryAt(arrays, row).offset;
    JoinArrayText(ShapeAt(arrays, row), source, out);
  });
}

Vector RecordsToText(const Type& type, const Vector& records, const FormatSettings& settings) {
  std::vector<Vector> texts;
  for (const Vector& field : *records.children) {
    texts.push_back(
        ToText((*type.children)[texts.size()], WithNulls(field, records.nulls), settings));
  }
  return JoinRows(records, [&](size_t row, std::string& out) {
    JoinRecordText(texts.size(), [&](size_t field) { return TextAt(texts[field], row); }, out);
  });
}

Vector ArraysFromText(const Type& type, const Vector& texts, const FormatSettings& settings,
                      size_t& row) {
  Vector arrays = Vector::Allocate(Layout::kArray, texts.size);
  const std::span entries(arrays.mutable_values<ArrayEntry>(), texts.size);
  std::vector<std::string> shapes(texts.size);
  NullableStrings elements;
  const ItemSink sink = [&](ItemText element) { elements.Add(element); };
  for (row = 0; row < texts.size; ++row) {
    const auto first = static_cast<uint32_t>(elements.rows());
    if (!texts.IsNull(row)) shapes[row] = SplitArrayText(StringAt(texts, row), sink).Encode();
    entries[row] = {first, static_cast<uint32_t>(elements.rows() - first)};
  }
  size_t failed_element = 0;
  try {
    arrays.children = std::make_shared<std::vector<Vector>>(
        1, FromText(type.element(), elements.Finish(), settings, &failed_element));
  } catch (const SqlError&) {
    const auto next = std::ranges::upper_bound(entries, failed_element, {}, &ArrayEntry::offset);
    row = next - entries.begin() - 1;
    throw;
  }
  SetShapes(arrays, shapes);
  return arrays;
}

Vector RecordsFromText(const Type& type, const Vector& texts, const FormatSettings& settings,
                       size_t& row) {
  std::vector<NullableStrings> columns(type.children->size());
  size_t next = 0;
  const ItemSink sink = [&](ItemText field) { columns[next++].Add(field); };
  for (row = 0; row < texts.size; ++row, next = 0) {
    if (!texts.IsNull(row)) SplitRecordText(StringAt(texts, row), columns.size(), sink);
    while (next < columns.size()) sink(std::nullopt);
  }
  auto fields = std::make_shared<std::vector<Vector>>();
  for (NullableStrings& column : columns) {
    fields->push_back(FromText((*type.children)[fields->size()], column.Finish(), settings, &row));
  }
  return {.layout = Layout::kRecord, .size = texts.size, .children = std::move(fields)};
}

}  // namespace

Vector NestedToText(const Type& type, const Vector& nested, const FormatSettings& settings) {
  return (type.id == TypeId::kArray ? ArraysToText : RecordsToText)(type, nested, settings);
}

Vector ArraysToBinary(const Type& type, const Vector& vector) {
  const Vector arrays = TrimElements(vector);
  const Vector items = ToBinary(type.element(), FlatElements(arrays));
  return JoinRows(arrays, [&](size_t row, std::string& out) {
    const auto [first, count] = EntryAt(arrays, row);
    const bool has_nulls = items.nulls != nullptr && CountSet(items.nulls.get() + first, count) > 0;
    AppendArrayHeader(type.element(), ShapeAt(arrays, row), has_nulls, out);
    for (size_t i = first; i < first + count; ++i) {
      const ItemText item = TextAt(items, i);
      AppendBigEndian<int32_t>(item ? std::ssize(*item) : -1, out);
      out += item.value_or("");
    }
  });
}

Vector NestedFromText(const Type& type, const Vector& texts, const FormatSettings& settings,
                      size_t& failed_row) {
  return (type.id == TypeId::kArray ? ArraysFromText : RecordsFromText)(type, texts, settings,
                                                                        failed_row);
}

}  // namespace threescore
