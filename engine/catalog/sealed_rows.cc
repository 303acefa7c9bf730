#include "engine/catalog/sealed_rows.h"

#include "engine/base/error.h"
#include "engine/storage/file_format.h"

namespace threescore {
namespace {

std::string SealOf(const std::vector<Sqlite::Argument>& keys, std::string_view bytes) {
  ByteWriter covered;
  covered.Write(keys);
  covered.Write(Chunk::Of(bytes));
  const uint64_t checksum = Chunk::Of(covered.bytes()).checksum;
  return {reinterpret_cast<const char*>(&checksum), sizeof checksum};
}

}  // namespace

void PutSealed(Sqlite& sqlite, std::string_view sql, std::vector<Sqlite::Argument> keys,
               std::string_view bytes) {
  const std::string body = SealOf(keys, bytes).append(bytes);
  keys.emplace_back(body);
  sqlite.RunWith(sql, keys);
}

std::string_view Unseal(const Sqlite::Row& row, std::string_view what) {
  std::vector<Sqlite::Argument> keys = row.Values();
  keys.pop_back();
  const std::string_view body = row.Bytes(static_cast<int>(keys.size()));
  const std::string_view bytes = body.substr(std::min(body.size(), sizeof(uint64_t)));
  if (body.starts_with(SealOf(keys, bytes))) return bytes;
  throw SqlError(SqlState::kDataCorrupted,
                 "the metastore is damaged: the checksum of {} does not match", what);
}

}  // namespace threescore
