#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/commands/command.h"
#include "engine/session/result.h"

namespace threescore {

// One statement with its parameters: started once, and then read in as many parts as the client
// likes. A call of Result's that fails aborts the transaction.
class Portal final : public Result {
 public:
  struct Arguments {
    std::optional<std::vector<Type>> types;  // Nullopt in a simple query.
    std::vector<Value> values;
  };

  // `statement` is one of the script's, or null if it has none.
  Portal(SessionContext& session, std::shared_ptr<const Script> script,
         const ast::Statement* statement, Arguments arguments = {});

  // What Bind promised the client. A query takes its snapshot and is planned now; throws 0A000 if
  // its columns are no longer these.
  void Promise(Statement description);
  // Makes Finish() commit the transaction, unless that is a block.
  void CommitAtFinish() { commits_ = true; }

  // Starts the statement, or resumes it. Throws 55000 if it has failed, or has run and gives no
  // rows.
  void Run(const std::string& name);
  // Stops it for good, and lets go of its snapshot.
  void Close();

  const std::shared_ptr<const Script>& script() const { return script_; }
  const Statement& description() const { return description_; }
  uint64_t epoch() const { return epoch_; }

  ResultKind kind() const override { return kind_; }
  const std::vector<ResultColumn>& columns() const override { return columns_; }
  std::optional<Batch> Next(size_t max_rows) override;
  void Write(std::string_view chunk) override;
  std::string Finish() override;

 private:
  void Start();
  // AbortOnError() for a call that leaves the portal unusable if it fails.
  template <typename Call>
  decltype(auto) Step(const Call& call);

  SessionContext& session_;
  const std::shared_ptr<const Script> script_;
  const ast::Statement* const statement_;
  const uint64_t epoch_;  // The session's, when it was made.
  Arguments arguments_;
  Statement description_;
  bool commits_ = false;

  bool started_ = false, has_run_ = false, closed_ = false;

  ResultKind kind_ = ResultKind::kEmpty;
  std::vector<ResultColumn> columns_;
  std::unique_ptr<CommandContext> context_;
  CommandPtr command_;
  std::optional<Batch> unread_;
  uint64_t rows_since_run_ = 0;
};

// Aborts the transaction, and throws the exception being handled as a SqlError.
[[noreturn]] void AbortAndRethrow(SessionContext& session);

// Returns what `call` does. If it throws, so does AbortAndRethrow().
template <typename Call>
decltype(auto) AbortOnError(SessionContext& session, const Call& call) {
  try {
    return call();
  } catch (...) {
    AbortAndRethrow(session);
  }
}

}  // namespace threescore
