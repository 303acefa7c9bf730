// The commands that talk to a running server, as a client of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace threescore::server {

// As psql takes them. Where they are empty, the PG* variables and then our defaults apply.
struct ConnectionOptions {
  std::string host, port, user, database;
  bool ask_password = false, never_ask_password = false;
};

struct AdminOptions {
  enum class Action : uint8_t { kStatus, kScale, kPause, kResume };

  Action action = Action::kStatus;
  ConnectionOptions connection;
  // For kScale, one of these.
  std::string level;
  size_t nodes = 0;
};

// Does it, and prints the pool's status. Throws what the server says if that fails.
void Administer(const AdminOptions& options);

}  // namespace threescore::server
