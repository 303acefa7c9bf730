#pragma once

#include <optional>

#include "protocol/backend.h"
#include "protocol/message_reader.h"
#include "protocol/message_writer.h"

namespace threescore::protocol {

// Takes a new connection up to AuthenticationOk, and returns its startup parameters; or nullopt if
// it only brought a CancelRequest, which is then carried out. Throws if the client is refused.
std::optional<NamedValues> Handshake(MessageReader& in, MessageWriter& out, Backend& backend);

}  // namespace threescore::protocol
