#pragma once

#include <optional>

#include "protocol/backend.h"
#include "protocol/error.h"
#include "protocol/stream.h"

namespace threescore::protocol {

// Talks protocol 3.0 with one client, from its first byte to its last. Returns the fatal error that
// ended the conversation, if one did; the client has been sent it.
std::optional<Error> ServeConnection(Stream& stream, Backend& backend);

}  // namespace threescore::protocol
