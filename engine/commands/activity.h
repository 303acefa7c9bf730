// What sessions are doing and have done, as monitoring sees it. Times are timestamptz, and 0 where
// there is none.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "engine/commands/client_types.h"

namespace threescore {

// One end of a connection.
struct SocketEnd {
  std::string address;  // Empty if it is not over IP.
  int port = -1;
};

// What the server tells a session of its connection.
struct ClientLink {
  SocketEnd client, server;
  std::string tls_version, tls_cipher;  // Empty without TLS.
  int tls_bits = 0;
  NamedValues server_settings;  // Values for settings that no session can change, such as `port`.
  // Ends a terminated session that waits for its client. Called from any thread; must not block.
  std::function<void()> hang_up;
};

// In PostgreSQL's words, such as "Lock" and "relation". Both are literals, and empty for no wait.
struct WaitEvent {
  std::string_view type, name;
};

struct SessionActivity {
  enum class State : uint8_t { kActive, kIdle, kIdleInBlock, kIdleInFailedBlock };

  int32_t pid = 0;
  Oid role = 0;  // That logged in.
  Oid database = 0;
  std::string application;
  // The viewer may know only the above. The rest is then left empty.
  bool hidden = false;
  SocketEnd client;
  std::string tls_version, tls_cipher;
  int tls_bits = 0;
  int64_t session_start = 0, transaction_start = 0, query_start = 0, state_change = 0;
  State state = State::kIdle;
  WaitEvent wait;
  std::string query;  // The running one, or else the last.
  uint64_t query_count = 0;
  uint64_t transaction_id = 0;  // 0 until it is asked for.
};

// Of all sessions of a database, open or closed, since the server started.
struct DatabaseActivity {
  DatabaseActivity& operator+=(const DatabaseActivity& other);

  uint64_t open_sessions = 0, sessions = 0, killed_sessions = 0;
  uint64_t commits = 0, rollbacks = 0, deadlocks = 0;
  uint64_t rows_returned = 0, rows_inserted = 0, rows_updated = 0, rows_deleted = 0;
  uint64_t session_micros = 0, active_micros = 0, idle_in_block_micros = 0;
};

enum class Interruption : uint8_t { kCancel, kTerminate };

}  // namespace threescore
