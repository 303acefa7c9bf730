#include "engine/commands/session_context.h"

#include <chrono>

namespace threescore {
namespace {

int64_t TimestampNow() {
  using namespace std::chrono;
  return duration_cast<microseconds>(system_clock::now() - sys_days(2000y / January / 1)).count();
}

}  // namespace

SessionContext::SessionContext(CatalogStore& store, const Cluster& cluster,
                               SessionDirectory& directory, Role user, Oid database,
                               const NamedValues& startup_settings, NoticeHandler on_notice)
    : store(store),
      cluster(cluster),
      directory(directory),
      user(std::move(user)),
      database(database),
      member(directory, database),
      settings(this->user.name, startup_settings),
      transaction(store),
      on_notice_(std::move(on_notice)) {}

void SessionContext::Notice(const SqlError& notice) const {
  const std::string level = settings.Get("client_min_messages");
  if (on_notice_ && level != "warning" && level != "error") on_notice_("NOTICE", notice);
}

void SessionContext::Warn(const SqlError& warning) const {
  if (on_notice_ && settings.Get("client_min_messages") != "error") on_notice_("WARNING", warning);
}

void SessionContext::StartStatement() {
  statement_time_ = TimestampNow();
  if (transaction_time_ == 0) transaction_time_ = statement_time_;
}

CatalogView SessionContext::Snapshot() {
  settings.NoteQuery();
  if (settings.Get("transaction_isolation") == "repeatable read") transaction.Freeze();
  return {transaction.Snapshot(), database, settings.current()->search_path};
}

void SessionContext::Commit() {
  End();
  try {
    transaction.Commit();
  } catch (...) {
    settings.Rollback();
    throw;
  }
  settings.Commit();
}

void SessionContext::Rollback() {
  End();
  transaction.Rollback();
  settings.Rollback();
}

void SessionContext::Abort() {
  const bool in_block = status_ != TransactionStatus::kIdle;
  Rollback();
  if (in_block) status_ = TransactionStatus::kFailed;
}

void SessionContext::End() {
  if (before_end) before_end();
  status_ = TransactionStatus::kIdle;
  transaction_time_ = 0;
  finished_statements = 0;
}

void SessionContext::RequireOwnTransaction(std::string_view command) const {
  if (InBlock()) {
    throw SqlError(SqlState::kActiveSqlTransaction, "{} cannot run inside a transaction block",
                   command);
  }
  if (finished_statements > 0) {
    throw SqlError(SqlState::kActiveSqlTransaction, "{} cannot be executed within a pipeline",
                   command);
  }
}

void SessionContext::RequireWritable(std::string_view command) const {
  if (settings.Get("transaction_read_only") == "off") return;
  throw SqlError(SqlState::kReadOnlySqlTransaction, "cannot execute {} in a read-only transaction",
                 command);
}

}  // namespace threescore
