// The rows of the metastore: some keys, and then a body. That is a struct in the form of
// base/serial.h, after a checksum of the whole row.
#pragma once

#include <string_view>
#include <vector>

#include "engine/base/serial.h"
#include "engine/catalog/sqlite.h"

namespace threescore {

void PutSealed(Sqlite& sqlite, std::string_view sql, std::vector<Sqlite::Argument> keys,
               std::string_view bytes);
std::string_view Unseal(const Sqlite::Row& row, std::string_view what);

// `sql` takes the keys, in the order of the table's columns, and then the body.
template <typename T>
void PutRow(Sqlite& sqlite, std::string_view sql, std::vector<Sqlite::Argument> keys,
            const T& item) {
  ByteWriter writer;
  writer.Write(item);
  PutSealed(sqlite, sql, std::move(keys), writer.bytes());
}

// Requires all columns of the row. Throws XX001, naming `what`, if one of them is damaged.
template <typename T>
T BodyOf(const Sqlite::Row& row, std::string_view what = "an entry") {
  return ByteReader(Unseal(row, what)).Read<T>();
}

}  // namespace threescore
