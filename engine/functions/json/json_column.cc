#include "engine/functions/json/json_column.h"

#include "engine/functions/json/json_support.h"
#include "engine/types/scan.h"
#include "engine/vector/arrays.h"
#include "engine/vector/booleans.h"
#include "engine/vector/transform.h"
#include "engine/vector/wire_form.h"

namespace threescore {
namespace {

using enum TypeId;

bool IsDocument(TypeId type) { return type == kJson || type == kJsonb; }

// From "2020-01-02 03:04:05+01 BC" to "2020-01-02T03:04:05+01:00 BC".
Vector AsIso8601(const Vector& timestamps) {
  StringBuilder builder(timestamps.size);
  for (size_t row = 0; row < timestamps.size; builder.EndRow(), ++row) {
    std::string_view rest = StringAt(timestamps, row);
    builder.Append(TakeWhile(rest, [](char c) { return c != ' '; }));
    if (!TakeChar(rest, ' ')) continue;
    const std::string_view time = TakeWhile(rest, [](char c) { return c != ' '; });
    builder.Append("T");
    builder.Append(time);
    if (const char sign = time[time.size() - 3]; sign == '+' || sign == '-') builder.Append(":00");
    builder.Append(rest);
  }
  Vector texts = builder.Finish();
  texts.nulls = timestamps.nulls;
  return texts;
}

Vector ScalarTexts(const Type& type, const Vector& vector, const FormatSettings& settings) {
  if (type.id != kDate && type.id != kTimestamp && type.id != kTimestampTz) {
    return ToText(type, vector, settings);
  }
  const Vector texts = ToText(type, vector, {.time_zone = settings.time_zone});
  return type.id == kDate ? texts : AsIso8601(texts);
}

void WriteLevel(const ArrayShape& shape, int depth, const JsonColumn& elements, size_t& next,
                JsonWriter& writer, const JsonSpacing& spacing) {
  writer.Begin(JsonKind::kArray, spacing);
  for (int32_t i = 0; i < shape.lengths[depth]; ++i) {
    if (depth + 1 < shape.dimensions) {
      WriteLevel(shape, depth + 1, elements, next, writer, {});
    } else {
      elements.Write(next++, writer);
    }
  }
  writer.End();
}

}  // namespace

JsonColumn::JsonColumn(const Type& type, const Vector& vector, const FormatSettings& settings)
    : type_(type), values_(vector) {
  if (type.id == kArray) {
    values_ = TrimElements(vector);
    children_.emplace_back(type.element(), FlatElements(values_), settings);
  } else if (type.id == kRecord) {
    values_ = Expand(vector);
    for (size_t i = 0; i < values_.children->size(); ++i) {
      children_.emplace_back((*type.children)[i], WithNulls((*values_.children)[i], values_.nulls),
                             settings);
      field_names_.push_back(type.field_name(i));
    }
  } else if (!IsDocument(type.id)) {
    values_ = ScalarTexts(type, vector, settings);
  }
}

void JsonColumn::Write(size_t row, JsonWriter& writer, const JsonSpacing& spacing) const {
  const TypeId type = type_.id;
  if (IsNull(row)) return writer.Null();
  if (type == kArray) {
    size_t next = EntryAt(values_, row).offset;
    return WriteLevel(ShapeAt(values_, row), 0, children_[0], next, writer, spacing);
  }
  if (type == kRecord) {
    writer.Begin(JsonKind::kObject, spacing);
    for (size_t i = 0; i < children_.size(); ++i) {
      writer.Key(field_names_[i]);
      children_[i].Write(row, writer);
    }
    return writer.End();
  }
  const std::string_view text = StringAt(values_, row);
  if (type == kJson) return writer.AddJson(text);
  if (type == kJsonb) return writer.AddJsonb(Jsonb(text));
  if (type == kBool) return writer.Bool(text == "t");
  // NaN and the infinities are strings.
  if ((IsInteger(type) || IsFloat(type) || type == kNumeric) && IsDigit(text.back())) {
    return writer.Number(text);
  }
  writer.String(text);
}

void JsonColumn::WriteKey(size_t row, JsonWriter& writer) const {
  if (is_structured() || IsDocument(type_.id)) {
    ThrowJsonMisuse("key value must be scalar, not array, composite, or json");
  }
  const std::string_view text = StringAt(values_, row);
  writer.Key(type_.id != kBool ? text : text == "t" ? "true" : "false");
}

}  // namespace threescore
