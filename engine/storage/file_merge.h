// Copies the live rows of some files of a table into one. The rows of a hashed table keep their
// order within each distribution, and those of any other table keep it altogether, unless
// the table has an order of its own. All keep their tuple ids, which the new file stores.
#pragma once

#include "engine/base/cancellation.h"
#include "engine/storage/storage.h"

namespace threescore {

class FileStore;

// Of the live rows of one file, as a merge would find it. `deleted` may be null.
KeyRange FindKeyRange(const ColumnFile& file, const RowSet* deleted, const Field& field);

// What Storage::Merge does.
MergedFile MergeFiles(const TableVersion& table, const FileList& files, Storage& storage,
                      FileStore& store, size_t inline_bytes, MemoryAccount& memory,
                      const Cancellation& cancellation);

}  // namespace threescore
