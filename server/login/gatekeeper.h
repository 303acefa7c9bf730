// Decides who gets a session. In this order, a client must
//
//   1. be on this machine, or at an address that a firewall rule covers;
//   2. use TLS, if it is on another machine and TLS is required;
//   3. know the password, unless it is the server's own user on the Unix socket;
//   4. find room among the sessions, the last few of which are for superusers.
//
// None gets one while the server stops. Each login is counted and logged. Thread safe.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "server/client_socket.h"
#include "server/counters.h"
#include "server/health.h"
#include "server/login/throttle.h"
#include "server/serve.h"
#include "server/session_registry.h"

namespace threescore {
class Warehouse;
}

namespace threescore::server {

class Gatekeeper {
 public:
  struct Options {
    std::filesystem::path data_directory;
    std::string listen_host;
    uint16_t port = 0;
    bool trust = false;  // Ask for no password.
  };
  // A connection keeps the one that it arrived under.
  struct Policy {
    ReloadableOptions options;
    std::optional<TlsIdentity> identity;  // Unless TLS is off.
  };

  Gatekeeper(Warehouse& warehouse, ServerCounters& counters, Health& health, Options options);

  // Loads the certificate anew. If that throws, nothing has changed. Call it before any client.
  void Configure(const ReloadableOptions& options);
  std::shared_ptr<const Policy> policy() const;

  // By the firewall alone. `host` is numeric.
  bool Admits(std::string_view host) const;
  bool Admits(const ClientOrigin& origin) const { return !origin.over_ip() || Admits(origin.host); }
  // From the client's first byte to its last.
  void Serve(ClientSocket& client);

 private:
  class Visit;

  Warehouse& warehouse_;
  ServerCounters& counters_;
  Health& health_;
  const Options options_;
  const std::string decoy_secret_;
  SessionRegistry registry_;
  LoginThrottle throttle_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Policy> policy_;
};

}  // namespace threescore::server
