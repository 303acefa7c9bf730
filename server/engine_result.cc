#include "server/engine_result.h"

#include "engine/vector/recoding.h"
#include "engine/vector/transform.h"
#include "engine/vector/wire_form.h"

namespace threescore::server {

std::vector<protocol::Column> DescribeColumns(std::span<const ResultColumn> columns,
                                              const CharacterEncoding& encoding) {
  std::vector<protocol::Column> described;
  described.reserve(columns.size());
  for (const ResultColumn& column : columns) {
    const bool is_array = column.type.id == TypeId::kArray;
    described.push_back({
        .name = encoding.FromUtf8(column.name),
        .table = column.table,
        .table_column = column.table_column,
        .type = column.type.WithoutDomain().oid(),
        .type_length = is_array ? int16_t{-1} : InfoOf(column.type.id).length,
        .typmod = is_array ? column.type.element().typmod : column.type.typmod,
        .binary = column.binary,
    });
  }
  return described;
}

protocol::ResultKind EngineResult::kind() const {
  switch (result_.kind()) {
    case ResultKind::kEmpty:
      return protocol::ResultKind::kEmpty;
    case ResultKind::kCommand:
      return protocol::ResultKind::kCommand;
    case ResultKind::kRows:
      return protocol::ResultKind::kRows;
    case ResultKind::kCopyOut:
      return protocol::ResultKind::kCopyOut;
    case ResultKind::kCopyIn:
      return protocol::ResultKind::kCopyIn;
  }
}

const protocol::Rows* EngineResult::Next(size_t max_rows) {
  forms_.clear();
  rows_.columns.clear();
  const std::optional<Batch> batch = result_.Next(max_rows);
  if (!batch) return nullptr;
  rows_.count = batch->rows();
  for (size_t index = 0; index < batch->width(); ++index) {
    const Vector& form = forms_.emplace_back(WireForm(*batch, index));
    rows_.columns.push_back({form.values<std::string_view>(), form.nulls.get()});
  }
  return &rows_;
}

Vector EngineResult::WireForm(const Batch& batch, size_t index) const {
  const Vector& values = batch.column(index);
  if (result_.kind() == ResultKind::kCopyOut) return Flatten(values);
  const ResultColumn& column = result_.columns()[index];
  Vector forms = Flatten(column.binary ? ToBinary(column.type, values)
                                       : ToText(column.type, values, session_.format_settings()));
  const CharacterEncoding& encoding = session_.client_encoding();
  if (!encoding.converts()) return forms;
  return column.binary ? BinaryFromUtf8(column.type, forms, encoding)
                       : TextFromUtf8(forms, encoding);
}

}  // namespace threescore::server
