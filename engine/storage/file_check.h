#pragma once

#include "engine/storage/column_file.h"
#include "engine/storage/file_store.h"
#include "engine/storage/table.h"

namespace threescore {

// Reads all of a column file, past any cache, and compares every checksum. Throws XX001 if it is
// not the file that `file` describes, or else what the store does.
void VerifyFile(const DataFile& file, FileStore& store);
// Throws XX001 unless the indexes that it stores for the table are those of its rows.
void VerifyIndexes(const ColumnFile& file, const TableShape& shape);

}  // namespace threescore
