// The engine's sessions and errors, as the protocol takes them.
#pragma once

#include <cstddef>
#include <memory>

#include "engine/session/session.h"
#include "engine/types/character_encoding.h"
#include "protocol/backend.h"
#include "server/session_registry.h"

namespace threescore::server {

protocol::Error ToProtocol(const SqlError& error,
                           const CharacterEncoding& encoding = CharacterEncoding::Utf8());

// The user is taken as authenticated. Throws 53300 if `registry` has `capacity` sessions already.
std::unique_ptr<protocol::Session> OpenEngineSession(Warehouse& warehouse,
                                                     SessionRegistry& registry, size_t capacity,
                                                     const NamedValues& startup,
                                                     protocol::NoticeHandler on_notice,
                                                     ClientLink link);

}  // namespace threescore::server
