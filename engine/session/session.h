// One client's way into the engine. Its calls mirror the messages of PostgreSQL's protocol.
//
//   simple query     StartQuery; NextResult until it gives null; Sync
//   extended query   any of Prepare, Bind, Describe..., Execute and Close...; Sync
//
// Calls block, and come from one thread at a time; only Cancel may come from any. A call that
// fails, here or on a Result, throws SqlError, having aborted the transaction; Sync comes next.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/error.h"
#include "engine/commands/activity.h"
#include "engine/commands/result.h"
#include "engine/session/warehouse.h"
#include "engine/types/text_form.h"

namespace threescore {

class CharacterEncoding;

struct Parameter {
  std::optional<std::string_view> bytes;  // Nullopt for NULL.
  bool binary = false;
};

class Session {
 public:
  // `startup` holds the startup message's parameters: user, database, options and any settings.
  // The user is taken as authenticated. Throws 28000, 3D000, or what SET would.
  Session(Warehouse& warehouse, const NamedValues& startup, NoticeHandler on_notice = {},
          ClientLink link = {});
  // Rolls back what is not committed.
  ~Session();

  // Parses all of `sql`, whose statements form one implicit transaction.
  void StartQuery(std::string_view sql);
  // Starts the next of them. A text with none gives one result of kind kEmpty.
  Result* NextResult();

  // The empty name is the unnamed statement or portal. A parameter type of 0 is inferred.
  void Prepare(const std::string& name, std::string_view sql, std::span<const Oid> parameter_types);
  // `binary_results` has no entry for all text, one for all columns, or one for each.
  void Bind(const std::string& portal, const std::string& statement,
            std::span<const Parameter> parameters, const std::vector<bool>& binary_results);
  const Statement& DescribeStatement(const std::string& name);
  const Statement& DescribePortal(const std::string& name);
  // Starts the portal, or resumes it.
  Result& Execute(const std::string& portal);
  void CloseStatement(const std::string& name);
  void ClosePortal(const std::string& name);

  // Commits the implicit transaction, if there is one.
  void Sync();
  // Aborts the transaction for an error that arose outside the engine. Harmless to repeat.
  void Abort();

  // Makes the running statement fail with 57014. Has no effect on an idle session.
  void Cancel();

  TransactionStatus transaction_status() const;
  // How long the client may now stay silent before it is disconnected; 0 for ever.
  std::chrono::milliseconds idle_limit() const;
  // The reported settings whose values the client has not yet been given: at first, all.
  NamedValues TakeChangedSettings();
  // Whether notifications may arrive, and those that have. None is given within a transaction.
  bool listens() const;
  std::vector<Notification> TakeNotifications();
  FormatSettings format_settings() const;
  // SQL, parameters and COPY's data are taken and given in it. All else is in UTF-8.
  const CharacterEncoding& client_encoding() const;
  // The text that the offset of the latest error points into.
  std::string_view error_text() const;
  // As pg_backend_pid() gives it. No two open sessions share one.
  int32_t id() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace threescore
