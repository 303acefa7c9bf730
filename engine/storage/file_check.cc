#include "engine/storage/file_check.h"

#include <algorithm>

#include "engine/storage/encoding/checks.h"
#include "engine/storage/file_format.h"
#include "engine/storage/key_index.h"

namespace threescore {

void VerifyFile(const DataFile& file, FileStore& store) {
  std::string contents = file.contents;
  if (contents.empty()) {
    contents.resize(file.bytes + 1);
    contents.resize(store.Read(file.name, 0, contents));
  }
  if (contents.size() != file.bytes) {
    throw SqlError(SqlState::kDataCorrupted, "it is {} than its {} bytes",
                   contents.size() < file.bytes ? "shorter" : "longer", file.bytes);
  }
  const std::string_view bytes = contents;
  const uint64_t footer_bytes = FooterBytes(bytes);
  RequireWellFormed(footer_bytes <= bytes.size());
  const Footer footer = ParseFooter(bytes.substr(bytes.size() - footer_bytes), file);

  const auto verify = [&](const Chunk& chunk) {
    VerifyChunk(chunk, bytes.substr(chunk.offset, chunk.bytes));
  };
  for (const StoredColumn& column : footer.columns) {
    if (column.dictionary) verify(*column.dictionary);
    if (column.lists) verify(column.lists->chunk);
    for (const Chunk& block : column.blocks) verify(block);
    if (!column.digests) continue;
    verify(column.digests->zone_map);
    verify(column.digests->summary);
  }
  for (const StoredKeyIndex& index : footer.indexes) std::ranges::for_each(index.pages, verify);
}

void VerifyIndexes(const ColumnFile& file, const TableShape& shape) {
  for (const KeyColumns& key : shape.indexes) {
    const std::shared_ptr<const KeyIndex> index = file.StoredIndex(key);
    if (index == nullptr) continue;
    IndexEntries stored;
    index->Collect(0, UINT64_MAX, stored);
    if (stored == DeriveEntries(file, nullptr, KeyDefinition(shape, key))) continue;
    throw SqlError(SqlState::kDataCorrupted, "its index on \"{}\" does not match its rows",
                   shape.FieldById(key.fields.front()).name);
  }
}

}  // namespace threescore
