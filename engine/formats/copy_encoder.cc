#include "engine/formats/copy_encoder.h"

#include <algorithm>

#include "engine/formats/binary_format.h"
#include "engine/formats/field_text.h"
#include "engine/types/big_endian.h"
#include "engine/vector/recoding.h"
#include "engine/vector/transform.h"
#include "engine/vector/wire_form.h"

namespace threescore {
namespace {

// Calls write_row(row, out), which returns its end. `most_bytes` bounds the sum of the rows.
template <typename WriteRow>
Vector MakeMessages(size_t rows, size_t most_bytes, const WriteRow& write_row) {
  const auto bytes = AllocateArray<char>(most_bytes);
  Vector messages = Vector::Allocate(Layout::kString, rows);
  char* out = bytes.get();
  for (size_t row = 0; row < rows; ++row) {
    char* end = write_row(row, out);
    messages.mutable_values<std::string_view>()[row] = {out, end};
    out = end;
  }
  messages.contiguous = true;
  messages.heap = bytes;
  return messages;
}

// At least the bytes of the strings, and `extra` for each.
size_t BytesWith(const std::vector<Vector>& columns, size_t extra) {
  size_t bytes = 0;
  for (const Vector& column : columns) bytes += column.MemoryBytes() + column.size * extra;
  return bytes;
}

Vector MakeLines(const CopyOptions& options, const std::vector<Vector>& texts, size_t rows,
                 bool may_force_quotes) {
  const FieldWriter writer(options);
  const size_t most_bytes = 2 * BytesWith(texts, options.null_text.size() + 2) + rows;
  const Vector lines = MakeMessages(rows, most_bytes, [&](size_t row, char* out) {
    for (size_t i = 0; i < texts.size(); ++i) {
      if (i > 0) *out++ = options.delimiter;
      out = texts[i].IsNull(row)
                ? std::ranges::copy(options.null_text, out).out
                : writer.Write(texts[i].values<std::string_view>()[row],
                               may_force_quotes && options.columns[i].force_quote, out);
    }
    *out++ = '\n';
    return out;
  });
  const CharacterEncoding& encoding = *CharacterEncoding::Find(options.encoding);
  return encoding.converts() ? TextFromUtf8(lines, encoding) : lines;
}

Vector MakeTuples(const std::vector<Vector>& values, size_t rows) {
  const size_t most_bytes = BytesWith(values, sizeof(int32_t)) + rows * sizeof(int16_t);
  return MakeMessages(rows, most_bytes, [&](size_t row, char* out) {
    out = WriteBigEndian(values.size(), sizeof(int16_t), out);
    for (const Vector& column : values) {
      const std::string_view bytes = column.values<std::string_view>()[row];
      out = WriteBigEndian(column.IsNull(row) ? UINT32_MAX : bytes.size(), sizeof(int32_t), out);
      if (!column.IsNull(row)) out = std::ranges::copy(bytes, out).out;
    }
    return out;
  });
}

}  // namespace

std::optional<std::string> CopyEncoder::Header() const {
  if (options_.format == CopyFormat::kBinary) {
    return std::string(kBinarySignature) + std::string(2 * sizeof(int32_t), '\0');
  }
  if (options_.header == CopyHeader::kAbsent) return std::nullopt;
  std::vector<Vector> names;
  names.reserve(options_.columns.size());
  for (const CopyColumn& column : options_.columns) {
    names.push_back(Vector::Constant(TypeId::kText, Value(column.name), 1));
  }
  return std::string(MakeLines(options_, names, 1, false).values<std::string_view>()[0]);
}

std::optional<std::string> CopyEncoder::Trailer() const {
  if (options_.format != CopyFormat::kBinary) return std::nullopt;
  return "\xff\xff";
}

Vector CopyEncoder::Encode(const Batch& rows) const {
  const bool binary = options_.format == CopyFormat::kBinary;
  const CharacterEncoding& encoding = *CharacterEncoding::Find(options_.encoding);
  std::vector<Vector> columns;
  for (size_t i = 0; i < options_.columns.size(); ++i) {
    const Type& type = options_.columns[i].type;
    columns.push_back(
        Expand(binary ? ToBinary(type, rows.column(i)) : ToText(type, rows.column(i), settings_)));
    if (binary && encoding.converts())
      columns.back() = BinaryFromUtf8(type, columns.back(), encoding);
  }
  return binary ? MakeTuples(columns, rows.rows())
                : MakeLines(options_, columns, rows.rows(), true);
}

}  // namespace threescore
