// What the protocol needs from whatever runs the SQL. Any call may throw anything, which
// CurrentError then puts into words.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "protocol/error.h"

namespace threescore::protocol {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

struct Column {
  std::string name;
  uint32_t table = 0;
  int16_t table_column = 0;
  uint32_t type = 0;
  int16_t type_length = -1;
  int32_t typmod = -1;
  bool binary = false;
};

struct Description {
  std::vector<uint32_t> parameter_types;
  std::optional<std::vector<Column>> columns;  // Nullopt if no rows are returned.
};

struct Parameter {
  std::optional<std::string_view> bytes;  // Nullopt for NULL.
  bool binary = false;
};

// Rows by column, each value already in the form that the client asked for.
struct Rows {
  struct Values {
    const std::string_view* bytes;
    const uint8_t* nulls;  // Not zero for NULL. May be unset.
  };
  size_t count = 0;
  std::vector<Values> columns;
};

enum class ResultKind : uint8_t { kEmpty, kCommand, kRows, kCopyOut, kCopyIn };

// A running statement. It, and what it returns, last until the next call to its session.
class Result {
 public:
  virtual ~Result() = default;

  virtual ResultKind kind() const = 0;
  virtual std::vector<Column> columns() const = 0;
  // From one to `max_rows` rows, which last until the next call; null at the end. For kCopyOut,
  // they are one column of lines.
  virtual const Rows* Next(size_t max_rows) = 0;
  // For kCopyIn. Chunks are cut anywhere.
  virtual void Write(std::string_view chunk) = 0;
  // Returns the command tag. Not called for kEmpty, nor while a portal is suspended.
  virtual std::string Finish() = 0;
};

struct Notification {
  int32_t sender = 0;
  std::string channel, payload;
};

// What a CancelRequest must quote.
struct CancelKey {
  int32_t id = 0;
  int32_t secret = 0;
};

class Session {
 public:
  virtual ~Session() = default;

  virtual void StartQuery(std::string_view sql) = 0;
  // Starts the query's next statement; null after the last.
  virtual Result* NextResult() = 0;

  virtual void Prepare(std::string_view name, std::string_view sql,
                       std::span<const uint32_t> parameter_types) = 0;
  // `binary_results` has no entry, one for all columns, or one for each.
  virtual void Bind(std::string_view portal, std::string_view statement,
                    std::span<const Parameter> parameters,
                    const std::vector<bool>& binary_results) = 0;
  virtual Description DescribeStatement(std::string_view name) = 0;
  virtual Description DescribePortal(std::string_view name) = 0;
  virtual Result& Execute(std::string_view portal) = 0;
  virtual void CloseStatement(std::string_view name) = 0;
  virtual void ClosePortal(std::string_view name) = 0;

  // Ends the implicit transaction.
  virtual void Sync() = 0;
  // Aborts the transaction, after any error.
  virtual void Abort() = 0;
  // The exception being handled, with its position in the statement.
  virtual Error CurrentError() const = 0;

  // 'I', 'T' or 'E'.
  virtual char transaction_status() const = 0;
  // How long the client may now stay silent before it is disconnected; 0 for ever.
  virtual std::chrono::milliseconds idle_limit() const = 0;
  virtual NamedValues TakeChangedSettings() = 0;
  // Whether notifications may arrive while it waits for the client, and those that have.
  virtual bool listens() const = 0;
  virtual std::vector<Notification> TakeNotifications() = 0;
  virtual CancelKey cancel_key() const = 0;
};

using NoticeHandler = std::function<void(const Error& notice)>;

// Serves one connection.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual bool OffersTls() const = 0;
  // Encrypts the stream from its next byte on. Returns the certificate's digest for channel
  // binding, or nothing if it has none.
  virtual std::string_view StartTls() = 0;
  // The SCRAM verifier to check the user's password against, or nullopt to ask for none. A user who
  // does not exist gets a DecoyVerifier. Throws if the client may not even try.
  virtual std::optional<std::string> VerifierFor(std::string_view user) = 0;
  // Comes before the client is told, and may hold that back or throw.
  virtual void NotePassword(bool right) = 0;
  // `startup` has at least "user" and "database".
  virtual std::unique_ptr<Session> OpenSession(const NamedValues& startup,
                                               NoticeHandler on_notice) = 0;
  // Ignores a wrong key.
  virtual void Cancel(CancelKey key) = 0;
  // The exception being handled, outside any session.
  virtual Error CurrentError() = 0;
};

}  // namespace threescore::protocol
