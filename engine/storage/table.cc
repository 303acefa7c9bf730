#include "engine/storage/table.h"

#include <algorithm>

namespace threescore {

const Field& TableShape::FieldById(FieldId id) const {
  static const Field kRowId{kRowIdField, "row_id", TypeId::kInt8, true};
  static const Field kTupleId{kTupleIdField, "ctid", TypeId::kTid, true};
  if (id == kRowIdField) return kRowId;
  if (id == kTupleIdField) return kTupleId;
  const auto field = std::ranges::find(fields, id, &Field::id);
  CHECK(field != fields.end());
  return *field;
}

const RowSet* TableVersion::DeletedIn(const DataFile& file) const {
  const auto found = std::ranges::lower_bound(deleted, file.name, {}, &FileRows::file);
  return found != deleted.end() && found->file == file.name ? &found->rows : nullptr;
}

uint64_t TableVersion::LiveRows() const {
  uint64_t rows = 0;
  for (const auto& file : files) rows += file->rows;
  for (const FileRows& entry : deleted) rows -= entry.rows.size();
  return rows;
}

std::vector<int64_t> TableVersion::FirstRowIds() const {
  std::vector<int64_t> ids = {0};
  for (const auto& file : files) ids.push_back(ids.back() + static_cast<int64_t>(file->rows));
  return ids;
}

}  // namespace threescore
