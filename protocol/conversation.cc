#include "protocol/conversation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace threescore::protocol {
namespace {

constexpr size_t kSmallMessageBytes = 10'000;
constexpr size_t kLargeMessageBytes = (1 << 30) - 1;
constexpr size_t kAllRows = SIZE_MAX;

// How often a session that listens looks for notifications.
constexpr std::chrono::milliseconds kNotificationInterval(10);

constexpr char kSync = 'S';
constexpr char kFlush = 'H';
constexpr char kTerminate = 'X';
constexpr char kCopyData = 'd';
constexpr char kCopyDone = 'c';
constexpr char kCopyFail = 'f';

// True for binary.
std::vector<bool> ReadFormats(Fields& fields) {
  std::vector<bool> formats;
  for (size_t left = fields.UInt16(); left > 0; --left) {
    const auto code = static_cast<int16_t>(fields.UInt16());
    if (code != 0 && code != 1) {
      throw Error(kInvalidParameterValue, fmt::format("unsupported format code: {}", code));
    }
    formats.push_back(code == 1);
  }
  return formats;
}

std::vector<Parameter> ReadParameters(Fields& fields) {
  const std::vector<bool> formats = ReadFormats(fields);
  const size_t count = fields.UInt16();
  if (formats.size() > 1 && formats.size() != count) {
    throw Error(kProtocolViolation,
                fmt::format("bind message has {} parameter formats but {} parameters",
                            formats.size(), count));
  }
  std::vector<Parameter> parameters;
  for (size_t i = 0; i < count; ++i) {
    Parameter& parameter = parameters.emplace_back();
    parameter.binary = !formats.empty() && formats[formats.size() == 1 ? 0 : i];
    if (const int32_t length = fields.Int32(); length != -1) parameter.bytes = fields.Bytes(length);
  }
  return parameters;
}

// What a Describe or a Close names.
struct Target {
  bool is_statement;
  std::string_view name;
};

Target ReadTarget(Fields fields, std::string_view message_name) {
  const uint8_t kind = fields.Byte();
  const std::string_view name = fields.String();
  fields.End();
  if (kind != 'S' && kind != 'P') {
    throw Error(kProtocolViolation,
                fmt::format("invalid {} message subtype {}", message_name, kind));
  }
  return {kind == 'S', name};
}

class Conversation {
 public:
  Conversation(MessageReader& in, MessageWriter& out, Session& session)
      : in_(in), out_(out), session_(session) {}

  void Run() {
    ReportSettings();
    out_.BackendKeyData(session_.cancel_key());
    SayReady();
    for (char type = in_.NextType(); type != kTerminate; type = in_.NextType()) {
      // A client may go on with a COPY that has already failed here.
      if (type == kCopyData || type == kCopyDone || type == kCopyFail) continue;
      const Request& request = RequestOf(type);
      if (type == kSync) skipping_to_sync_ = false;
      if (!skipping_to_sync_) Serve(request);
    }
  }

 private:
  struct Request {
    char type;
    void (Conversation::*handle)(Fields);
    size_t max_bytes;
    bool ends_cycle;  // The implicit transaction ends and ReadyForQuery follows, even on failure.
  };

  static const Request& RequestOf(char type) {
    static constexpr Request kRequests[] = {
        {'Q', &Conversation::Query, kLargeMessageBytes, true},
        {'P', &Conversation::Parse, kLargeMessageBytes, false},
        {'B', &Conversation::Bind, kLargeMessageBytes, false},
        {'D', &Conversation::Describe, kSmallMessageBytes, false},
        {'E', &Conversation::Execute, kSmallMessageBytes, false},
        {'C', &Conversation::Close, kSmallMessageBytes, false},
        {kFlush, &Conversation::Flush, kSmallMessageBytes, false},
        {kSync, &Conversation::Sync, kSmallMessageBytes, true},
        {'F', &Conversation::FunctionCall, kLargeMessageBytes, true},
    };
    const Request* request = std::ranges::find(kRequests, type, &Request::type);
    if (request != std::end(kRequests)) return *request;
    throw Error::Fatal(kProtocolViolation,
                       fmt::format("invalid frontend message type {}", static_cast<uint8_t>(type)));
  }

  void Serve(const Request& request) {
    const bool succeeded = Attempt([&] { (this->*request.handle)(in_.Body(request.max_bytes)); });
    if (request.ends_cycle) {
      Attempt([&] { session_.Sync(); });
      SendNotifications();
      ReportSettings();
      SayReady();
    } else if (!succeeded) {
      skipping_to_sync_ = true;
      out_.Flush();  // The client may be waiting on a Flush, which is now skipped.
    }
  }

  // Reports the error that `work` throws, unless it is fatal.
  bool Attempt(const auto& work) {
    std::optional<Error> error;
    try {
      work();
      return true;
    } catch (const Disconnected&) {
      throw;
    } catch (const Error& own) {
      error = own;
    } catch (...) {
      error = session_.CurrentError();
    }
    if (error->fatal()) throw Error(*error);
    session_.Abort();
    out_.ErrorResponse(*error);
    return false;
  }

  void ReportSettings() {
    for (const auto& [name, value] : session_.TakeChangedSettings()) {
      out_.ParameterStatus(name, value);
    }
  }

  void SendNotifications() {
    for (const Notification& notification : session_.TakeNotifications()) {
      out_.NotificationResponse(notification);
    }
  }

  // False if the client stays silent for `limit`, unless that is 0.
  bool AwaitClient(std::chrono::milliseconds limit) {
    if (!session_.listens()) return limit.count() == 0 || in_.Await(limit);
    const auto start = std::chrono::steady_clock::now();
    while (!in_.Await(kNotificationInterval)) {
      if (limit.count() != 0 && std::chrono::steady_clock::now() - start >= limit) return false;
      SendNotifications();
      out_.Flush();
    }
    return true;
  }

  void SayReady() {
    out_.ReadyForQuery(session_.transaction_status());
    out_.FlushAndShrink();
    if (session_.transaction_status() == 'I') in_.NoteIdle();
    if (AwaitClient(session_.idle_limit())) return;
    throw session_.transaction_status() == 'I'
        ? Error::Fatal(kIdleSessionTimeout, "terminating connection due to idle-session timeout")
        : Error::Fatal(kIdleInTransactionTimeout,
                       "terminating connection due to idle-in-transaction timeout");
  }

  void Query(Fields fields) {
    const std::string_view sql = fields.String();
    fields.End();
    session_.StartQuery(sql);
    while (Result* result = session_.NextResult()) {
      if (result->kind() == ResultKind::kRows) out_.RowDescription(result->columns());
      Deliver(*result, kAllRows);
    }
  }

  void Parse(Fields fields) {
    const std::string_view name = fields.String();
    const std::string_view sql = fields.String();
    std::vector<uint32_t> types;
    for (size_t left = fields.UInt16(); left > 0; --left) types.push_back(fields.Int32());
    fields.End();
    session_.Prepare(name, sql, types);
    out_.Send(Signal::kParseComplete);
  }

  void Bind(Fields fields) {
    const std::string_view portal = fields.String();
    const std::string_view statement = fields.String();
    const std::vector<Parameter> parameters = ReadParameters(fields);
    const std::vector<bool> binary_results = ReadFormats(fields);
    fields.End();
    session_.Bind(portal, statement, parameters, binary_results);
    out_.Send(Signal::kBindComplete);
  }

  void Describe(Fields fields) {
    const auto [is_statement, name] = ReadTarget(fields, "DESCRIBE");
    const Description description =
        is_statement ? session_.DescribeStatement(name) : session_.DescribePortal(name);
    if (is_statement) out_.ParameterDescription(description.parameter_types);
    if (description.columns) {
      out_.RowDescription(*description.columns);
    } else {
      out_.Send(Signal::kNoData);
    }
  }

  void Execute(Fields fields) {
    const std::string_view portal = fields.String();
    const int32_t max_rows = fields.Int32();
    fields.End();
    Deliver(session_.Execute(portal), max_rows > 0 ? max_rows : kAllRows);
  }

  void Close(Fields fields) {
    const auto [is_statement, name] = ReadTarget(fields, "CLOSE");
    if (is_statement) {
      session_.CloseStatement(name);
    } else {
      session_.ClosePortal(name);
    }
    out_.Send(Signal::kCloseComplete);
  }

  void Flush(Fields fields) {
    fields.End();
    out_.Flush();
  }

  void Sync(Fields fields) { fields.End(); }

  void FunctionCall(Fields /*fields*/) {
    throw Error(kFeatureNotSupported, "the fast-path function call message is not supported");
  }

  void Deliver(Result& result, size_t max_rows) {
    switch (result.kind()) {
      case ResultKind::kEmpty:
        return out_.Send(Signal::kEmptyQueryResponse);
      case ResultKind::kCommand:
        break;
      case ResultKind::kRows:
        if (!SendRows(result, max_rows)) return out_.Send(Signal::kPortalSuspended);
        break;
      case ResultKind::kCopyOut:
        CopyOut(result);
        break;
      case ResultKind::kCopyIn:
        CopyIn(result);
        break;
    }
    out_.CommandComplete(result.Finish());
  }

  // False if it stopped at the limit. As in PostgreSQL, it does not look whether more would come.
  bool SendRows(Result& result, size_t max_rows) {
    while (max_rows > 0) {
      const Rows* rows = result.Next(max_rows);
      if (rows == nullptr) return true;
      out_.DataRows(*rows);
      max_rows -= rows->count;
    }
    return false;
  }

  void CopyOut(Result& result) {
    out_.CopyOutResponse(result.columns());
    while (const Rows* lines = result.Next(kAllRows)) out_.CopyData(*lines);
    out_.Send(Signal::kCopyDone);
  }

  void CopyIn(Result& result) {
    out_.CopyInResponse(result.columns());
    out_.Flush();
    for (char type = in_.NextType(); type != kCopyDone; type = in_.NextType()) {
      if (type == kCopyData) {
        for (auto piece = in_.NextPiece(); !piece.empty(); piece = in_.NextPiece()) {
          result.Write(piece);
        }
      } else if (type == kCopyFail) {
        throw Error(kQueryCanceled, fmt::format("COPY from stdin failed: {}",
                                                in_.Body(kSmallMessageBytes).String()));
      } else if (type != kFlush && type != kSync) {  // Drivers send those after any Execute.
        throw Error::Fatal(kProtocolViolation,
                           fmt::format("unexpected message type 0x{:02X} during COPY from stdin",
                                       static_cast<uint8_t>(type)));
      }
    }
  }

  MessageReader& in_;
  MessageWriter& out_;
  Session& session_;
  bool skipping_to_sync_ = false;
};

}  // namespace

void Converse(MessageReader& in, MessageWriter& out, Session& session) {
  Conversation(in, out, session).Run();
}

}  // namespace threescore::protocol
