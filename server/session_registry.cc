#include "server/session_registry.h"

#include <cstring>

#include "engine/session/session.h"
#include "protocol/crypto.h"

namespace threescore::server {

SessionRegistry::Entry::Entry(SessionRegistry& registry, Session& session, size_t capacity)
    : registry_(registry), session_(session), key_{.id = session.id()} {
  std::memcpy(&key_.secret, protocol::RandomBytes(sizeof key_.secret).data(), sizeof key_.secret);
  const std::lock_guard lock(registry_.mutex_);
  if (registry_.entries_.size() >= capacity) {
    throw SqlError(SqlState::kTooManyConnections, "sorry, too many clients already")
        .Hint("Close some, or raise --max-connections.");
  }
  registry_.entries_.emplace(key_.id, this);
}

SessionRegistry::Entry::~Entry() {
  const std::lock_guard lock(registry_.mutex_);
  registry_.entries_.erase(key_.id);
}

void SessionRegistry::Cancel(protocol::CancelKey key) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key.id);
  if (found != entries_.end() && found->second->key_.secret == key.secret) {
    found->second->session_.Cancel();
  }
}

}  // namespace threescore::server
