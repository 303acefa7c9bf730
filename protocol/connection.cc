#include "protocol/connection.h"

#include <memory>

#include "protocol/conversation.h"
#include "protocol/handshake.h"

namespace threescore::protocol {
namespace {

void LogInAndConverse(Stream& stream, MessageWriter& out, Backend& backend) {
  MessageReader in(stream);
  const std::optional<NamedValues> startup = Handshake(in, out, backend);
  if (!startup) return;
  stream.LiftDeadline();
  const std::unique_ptr<Session> session =
      backend.OpenSession(*startup, [&out](const Error& notice) { out.NoticeResponse(notice); });
  Converse(in, out, *session);
}

}  // namespace

std::optional<Error> ServeConnection(Stream& stream, Backend& backend) {
  MessageWriter out(stream);
  std::optional<Error> error;
  try {
    LogInAndConverse(stream, out, backend);
    return std::nullopt;
  } catch (const Disconnected&) {
    return std::nullopt;
  } catch (const Error& thrown) {
    error = thrown;
  } catch (...) {
    error = backend.CurrentError();
  }
  error->severity = "FATAL";
  try {
    out.ErrorResponse(*error);
    out.Flush();
  } catch (const Disconnected&) {
    return error;  // The client did not wait for it, but the log should still have it.
  }
  return error;
}

}  // namespace threescore::protocol
