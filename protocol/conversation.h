#pragma once

#include "protocol/backend.h"
#include "protocol/message_reader.h"
#include "protocol/message_writer.h"

namespace threescore::protocol {

// Serves a client that has logged in: simple queries, extended queries and COPY. Returns at its
// Terminate message. Throws Disconnected, or a fatal Error that it has not sent.
void Converse(MessageReader& in, MessageWriter& out, Session& session);

}  // namespace threescore::protocol
