// Portals, which the protocol's Bind and SQL's DECLARE both make, and a session's table of them.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/commands/command.h"
#include "engine/commands/monitoring/tracked_request.h"
#include "engine/commands/result.h"
#include "engine/commands/row_cursor.h"

namespace threescore {

// One statement with its parameters: started once, and then read in as many parts as the client
// likes. A call of Result's that fails aborts the transaction.
class Portal final : public Result {
 public:
  struct Arguments {
    std::optional<std::vector<Type>> types;  // Nullopt in a simple query.
    std::vector<Value> values;
    std::shared_ptr<KeptPlan> kept_plan;  // Of the prepared statement, if there is one.
  };
  struct CursorOptions {
    bool binary = false, hold = false;
    RowCursor::Keeping keeping = RowCursor::Keeping::kNone;
  };

  // `statement` is one of the script's, or null if it has none.
  Portal(SessionContext& session, std::shared_ptr<const Script> script,
         const ast::Statement* statement, Arguments arguments = {});

  // What Bind promised the client. A query takes its snapshot and is planned now; throws 0A000 if
  // its columns are no longer these.
  void Promise(Statement description);
  // In place of that, for DECLARE.
  void Declare(CursorOptions options);
  // Makes Finish() commit the transaction, unless that is a block.
  void CommitAtFinish() { commits_ = true; }

  // Starts the statement, or resumes it. Throws 55000 if it has failed, or has run and gives no
  // rows.
  void Run(const std::string& name);
  // The same, for FETCH and MOVE, which close it if they fail.
  RowCursor& RunAsCursor(const std::string& name);
  // Stops it for good, and lets go of its snapshot.
  void Close();

  const std::shared_ptr<const Script>& script() const { return script_; }
  std::string_view statement_text() const;
  const Statement& description() const { return description_; }
  const CursorOptions& cursor_options() const { return options_; }
  int64_t created() const { return created_; }

  ResultKind kind() const override { return kind_; }
  const std::vector<ResultColumn>& columns() const override { return columns_; }
  std::optional<Batch> Next(size_t max_rows) override;
  void Write(std::string_view chunk) override;
  std::string Finish() override;

 private:
  friend class Portals;

  void Start();
  void Resume(const std::string& name);
  // Makes a cursor WITH HOLD ready to outlast its transaction.
  void PrepareToHold();
  // AbortOnError() for a call that leaves the portal unusable if it fails.
  template <typename Call>
  decltype(auto) Step(const Call& call);

  SessionContext& session_;
  const std::shared_ptr<const Script> script_;
  const ast::Statement* const statement_;
  const uint64_t epoch_;  // The session's, when it was made.
  int64_t created_ = 0;
  Arguments arguments_;
  Statement description_;
  CursorOptions options_;
  TrackedRequest request_;
  bool commits_ = false;

  bool starting_ = false, started_ = false, has_run_ = false, closed_ = false;
  bool held_ = false;  // It has outlasted a commit.

  ResultKind kind_ = ResultKind::kEmpty;
  std::vector<ResultColumn> columns_;
  std::unique_ptr<CommandContext> context_;
  CommandPtr command_;
  std::optional<RowCursor> rows_;
  uint64_t rows_since_run_ = 0;
};

// A session's portals, by name. They end with their transaction, but for cursors WITH HOLD.
class Portals {
 public:
  using Table = std::map<std::string, std::shared_ptr<Portal>>;

  // Null if there is none.
  std::shared_ptr<Portal> Find(const std::string& name) const;
  // Throws 42P03 if the name is taken, unless it is the empty one.
  void RequireFree(const std::string& name) const;
  void Add(const std::string& name, std::shared_ptr<Portal> portal);
  // Does nothing if there is none.
  void Close(const std::string& name);
  // All but the one whose statement asks for it.
  void CloseAll();
  // Any thread of a statement may call.
  Table List() const;

  // Closes those that end with the transaction. May throw what a cursor's query does.
  void PrepareCommit();
  void Commit();
  // Closes those of this epoch and later ones, before their work is undone.
  void Undo(uint64_t epoch);

 private:
  void CloseIf(const std::function<bool(const Portal&)>& doomed);

  mutable std::mutex mutex_;  // For List(): only the session's thread changes the table.
  Table table_;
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
