#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "protocol/backend.h"

namespace threescore::server {

// The numeric form of "localhost" or an IP address. Throws for anything else.
std::string ListenHost(const std::string& address);

// Accepts PostgreSQL clients over TCP, and serves each on a thread of its own. They must be on this
// machine, since their traffic is not encrypted.
class Listener {
 public:
  struct Options {
    std::string address;  // As ListenHost gives it.
    uint16_t port = 0;    // 0 picks a free one.
    size_t max_sessions = 0;
    int login_timeout_seconds = 0;
    // Takes over the socket of a compute node, on any thread.
    std::function<void(int)> adopt_node;
  };

  // Binds the port and takes over SIGTERM and SIGINT. Clients wait until Run.
  Listener(protocol::Backend& backend, const Options& options);
  ~Listener();

  uint16_t port() const;

  // Serves until one of those signals. Then calls `stop_statements`, hangs up on every client, and
  // returns once their sessions have ended.
  void Run(std::function<void()> stop_statements);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace threescore::server
