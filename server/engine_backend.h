#pragma once

#include <cstddef>
#include <memory>

#include "engine/session/warehouse.h"
#include "protocol/backend.h"
#include "server/session_registry.h"

namespace threescore::server {

// Lets the protocol's clients into a warehouse. It must outlive the sessions that it opens.
class EngineBackend final : public protocol::Backend {
 public:
  struct Options {
    bool trust = false;  // Ask for no password.
    size_t max_sessions = 0;
  };

  EngineBackend(Warehouse& warehouse, Options options)
      : warehouse_(warehouse), trust_(options.trust), registry_(options.max_sessions) {}

  std::optional<std::string> VerifierFor(std::string_view user) override;
  std::unique_ptr<protocol::Session> OpenSession(const protocol::NamedValues& startup,
                                                 protocol::NoticeHandler on_notice) override;
  void Cancel(protocol::CancelKey key) override { registry_.Cancel(key); }
  protocol::Error CurrentError() override;

 private:
  Warehouse& warehouse_;
  bool trust_;
  SessionRegistry registry_;
};

}  // namespace threescore::server
