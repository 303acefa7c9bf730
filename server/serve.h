#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace threescore::server {

struct ServeOptions {
  std::string data;
  std::string listen = "127.0.0.1";
  uint16_t port = 5460;
  uint16_t http_port = 8060;
  std::string storage, secret_file;
  size_t nodes = 0;               // 0 keeps the level that the warehouse has.
  size_t threads = 0;             // Per node. 0 is its share of the machine.
  size_t memory_limit_bytes = 0;  // The same.
  std::string auth = "scram";
  size_t max_connections = 500;
  int login_timeout_seconds = 60;
  int node_timeout_seconds = 5;
  int auto_pause_seconds = 0;  // 0 for never.
  bool sample = false;
};

// Runs the control node until SIGTERM or SIGINT. Throws if it cannot start.
void Serve(const ServeOptions& options);

}  // namespace threescore::server
