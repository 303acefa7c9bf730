#include "engine/catalog/sqlite.h"

#include <absl/cleanup/cleanup.h>
#include <sqlite3.h>

#include "engine/base/error.h"

namespace threescore {

int64_t Sqlite::Row::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Sqlite::Row::Bytes(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

std::vector<Sqlite::Argument> Sqlite::Row::Values() const {
  std::vector<Argument> values;
  for (int column = 0; column < sqlite3_column_count(statement_); ++column) {
    const bool is_integer = sqlite3_column_type(statement_, column) == SQLITE_INTEGER;
    values.push_back(is_integer ? Argument(Integer(column)) : Argument(Bytes(column)));
  }
  return values;
}

void Sqlite::Release::operator()(sqlite3* connection) const { sqlite3_close(connection); }
void Sqlite::Release::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Sqlite::Sqlite(std::string path) : path_(std::move(path)) {
  sqlite3* connection = nullptr;
  const int code =
      sqlite3_open_v2(path_.c_str(), &connection,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  Check(code);
}

void Sqlite::RunScript(const std::string& sql) {
  Check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Sqlite::RunWith(std::string_view sql, std::span<const Argument> arguments,
                     const std::function<void(const Row&)>& visit) {
  auto prepared = statements_.find(sql);
  if (prepared == statements_.end()) {
    sqlite3_stmt* statement = nullptr;
    Check(sqlite3_prepare_v2(connection_.get(), sql.data(), sql.size(), &statement, nullptr));
    prepared = statements_.emplace(sql, statement).first;
  }
  sqlite3_stmt* statement = prepared->second.get();
  const absl::Cleanup reset = [statement] { sqlite3_reset(statement); };
  int position = 0;
  for (const Argument& argument : arguments) {
    ++position;
    if (const auto* bytes = std::get_if<std::string_view>(&argument)) {
      Check(sqlite3_bind_blob64(statement, position, bytes->data(), bytes->size(), SQLITE_STATIC));
    } else {
      Check(sqlite3_bind_int64(statement, position, std::get<int64_t>(argument)));
    }
  }
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) visit(Row(statement));
  if (code != SQLITE_DONE) Check(code);
}

int64_t Sqlite::ReadInteger(std::string_view sql) {
  int64_t integer = 0;
  Run(sql, {}, [&](const Row& row) { integer = row.Integer(0); });
  return integer;
}

void Sqlite::Atomically(const std::function<void()>& body) {
  Run("BEGIN");
  try {
    body();
    Run("COMMIT");
  } catch (...) {
    // Some failures roll back by themselves.
    if (sqlite3_get_autocommit(connection_.get()) == 0) Run("ROLLBACK");
    throw;
  }
}

void Sqlite::Check(int code) const {
  if (code == SQLITE_OK) return;
  const SqlState state = code == SQLITE_FULL ? SqlState::kDiskFull
                         : code == SQLITE_CORRUPT || code == SQLITE_NOTADB
                             ? SqlState::kDataCorrupted
                             : SqlState::kIoError;
  throw SqlError(state, "could not use metastore \"{}\": {}", path_,
                 sqlite3_errmsg(connection_.get()));
}

}  // namespace threescore
