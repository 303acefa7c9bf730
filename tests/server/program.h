// Runs the `threescore` that was built beside the tests, always on loopback.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

#include "tests/support/temporary_directory.h"

namespace threescore {

inline constexpr char kPassword[] = "correct-horse";

struct Outcome {
  int exit_code;
  std::string output;  // Both standard output and standard error.
};

Outcome RunShell(const std::string& command);
// For arguments with which the program exits by itself.
Outcome RunProgram(const std::string& arguments);

// A running `threescore serve` on a free port. Destruction kills it.
class Server {
 public:
  // Returns once it listens. `password` is given as THREESCORE_PASSWORD.
  explicit Server(const std::string& flags, const std::string& password = kPassword);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  int port() const { return port_; }
  std::string Log() const;
  // A libpq connection string for the superuser. What is appended to it overrides it.
  std::string Address() const;
  // Feeds `script` to psql, which prints rows unaligned and without headings.
  std::string Psql(const std::string& script, const std::string& database = "postgres") const;
  // Returns the exit code, or -1 if the signal killed it.
  int Stop(int signal);

 private:
  TemporaryDirectory scratch_;
  pid_t process_ = 0;
  int port_ = 0;
};

// "--data DIR", for a warehouse inside `directory`.
std::string DataFlag(const TemporaryDirectory& directory);

// One server with three nodes and no passwords, for the tests that do not need their own.
const Server& SharedServer();

}  // namespace threescore
