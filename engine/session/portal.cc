#include "engine/session/portal.h"

#include <algorithm>

namespace threescore {

Portal::Portal(SessionContext& session, std::shared_ptr<const Script> script,
               const ast::Statement* statement, Arguments arguments)
    : session_(session),
      script_(std::move(script)),
      statement_(statement),
      epoch_(session.epoch()),
      arguments_(std::move(arguments)) {}

template <typename Call>
decltype(auto) Portal::Step(const Call& call) {
  try {
    return call();
  } catch (...) {
    Close();  // It may be older than the savepoint to which the transaction returns.
    AbortAndRethrow(session_);
  }
}

void Portal::Promise(Statement description) {
  description_ = std::move(description);
  if (statement_ == nullptr || statement_->As<ast::Query>() == nullptr || IsWrite(*statement_))
    return;
  Start();
  description_.columns = columns_;  // Their tables may be new ones.
}

void Portal::Start() {
  started_ = true;
  if (statement_ == nullptr) return;
  // Held here meanwhile, since COMMIT closes every portal, its own too.
  auto context = std::make_unique<CommandContext>(session_, *statement_, script_->text);
  context->parameter_types = std::move(arguments_.types);
  context->parameters = std::move(arguments_.values);
  command_ = StartCommand(*context);
  context_ = std::move(context);
  kind_ = command_->kind();
  columns_ = command_->columns();
  const auto same = [](const ResultColumn& a, const ResultColumn& b) {
    return a.name == b.name && a.type == b.type;
  };
  if (description_.returns_rows && !std::ranges::equal(columns_, description_.columns, same)) {
    throw SqlError(SqlState::kFeatureNotSupported, "cached plan must not change result type");
  }
  for (size_t i = 0; i < std::min(columns_.size(), description_.columns.size()); ++i) {
    columns_[i].binary = description_.columns[i].binary;
  }
}

void Portal::Run(const std::string& name) {
  if (started_ && session_.status() == TransactionStatus::kFailed) throw InFailedBlock();
  if (closed_ || (has_run_ && kind_ != ResultKind::kRows && kind_ != ResultKind::kEmpty)) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState, "portal \"{}\" cannot be run", name);
  }
  has_run_ = true;
  rows_since_run_ = 0;
  if (!started_) Step([&] { Start(); });
}

void Portal::Close() {
  closed_ = true;
  unread_.reset();
  command_.reset();
  context_.reset();
}

std::optional<Batch> Portal::Next(size_t max_rows) {
  return Step([&]() -> std::optional<Batch> {
    CHECK(command_ != nullptr && max_rows > 0);
    context_->cancellation().Check();
    std::optional<Batch> batch = unread_ ? std::exchange(unread_, {}) : command_->Next();
    if (!batch) return std::nullopt;
    if (batch->rows() > max_rows) {
      unread_ = batch->Slice(max_rows, batch->rows() - max_rows);
      batch = batch->Slice(0, max_rows);
    }
    rows_since_run_ += batch->rows();
    return batch;
  });
}

void Portal::Write(std::string_view chunk) {
  Step([&] {
    CHECK(command_ != nullptr);
    context_->cancellation().Check();
    command_->Write(chunk);
  });
}

std::string Portal::Finish() {
  if (kind_ == ResultKind::kEmpty) return "";
  return Step([&] {
    CHECK(command_ != nullptr);
    std::string tag = command_->Finish(rows_since_run_);
    session_.member.StopTimer();
    // Once closed, it has ended its transaction, and is no part of the next.
    if (!closed_) ++session_.finished_statements;
    if (closed_ || kind_ != ResultKind::kRows) Close();
    if (commits_ && session_.status() == TransactionStatus::kIdle) session_.Commit();
    return tag;
  });
}

void AbortAndRethrow(SessionContext& session) {
  const bool timed_out = session.member.timed_out();
  session.Abort();
  if (timed_out && CurrentError().state() == SqlState::kQueryCanceled) {
    throw SqlError(SqlState::kQueryCanceled, "canceling statement due to statement timeout");
  }
  throw CurrentError();
}

}  // namespace threescore
