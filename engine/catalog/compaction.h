// Merges the files of a table without any transaction noticing.
//
// A merge builds its file from a snapshot, holding nothing. Only to commit does it take a lock that
// no transaction with pending deletes, or a pending TRUNCATE or ALTER, can share. It then carries
// over the deletes that were committed meanwhile. It gives up if it does not get the lock soon, if
// the table's shape has changed, or if a frozen transaction sees one of its files.
//
// A stream of short frozen transactions would so stop all merges. Therefore a merge of very many
// files holds new ones back for a moment, while those that are open end.
#pragma once

#include "engine/base/cancellation.h"
#include "engine/catalog/catalog.h"
#include "engine/storage/merge_policy.h"

namespace threescore {

class CatalogStore;

enum class CompactionOutcome : uint8_t {
  kDone,
  kPinned,  // It did all but what frozen transactions see.
  kGaveUp,
};

// Carries out the merges that are due, each in a commit of its own. One that fails changes nothing,
// and its error is thrown after the others.
CompactionOutcome CompactTable(CatalogStore& store, Oid database, Oid table, MergeEffort effort,
                               MemoryAccount& memory, const Cancellation& cancellation);

// Merges runs of inline files among `files`, which nothing else may name and which have no deleted
// rows. Returns the list that takes their place.
FileList MergeInlineFiles(CatalogStore& store, const TableShape& shape, const FileList& files,
                          MemoryAccount& memory, const Cancellation& cancellation);

}  // namespace threescore
