// Runs the `threescore` that was built beside the tests, on loopback or in a network
// namespace of the test's own.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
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

std::string Contents(const std::filesystem::path& file);

// The program, in quotes and with a space after it.
std::string Program();

// Polls for up to two minutes, and returns whether the condition came to hold.
bool Eventually(const std::function<bool()>& condition);

// A command that runs in the background. Destruction kills it.
class Process {
 public:
  explicit Process(const std::string& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  // Its standard error so far.
  std::string Log() const;
  // Returns the exit code, or -1 if the signal killed it.
  int Stop(int signal);

 private:
  TemporaryDirectory scratch_;
  pid_t pid_ = 0;
};

// A running `threescore serve` on a free port, unless the flags name one.
class Server : public Process {
 public:
  // Returns once it listens. `password` is given as THREESCORE_PASSWORD. `wrapper` goes before its
  // command, and before that of Psql.
  explicit Server(const std::string& flags, const std::string& password = kPassword,
                  std::string wrapper = "");

  int port() const { return port_; }
  // A libpq connection string for the superuser. What is appended to it overrides it.
  std::string Address() const;
  // Feeds `script` to psql, which prints rows unaligned and without headings.
  std::string Psql(const std::string& script, const std::string& database = "postgres") const;

 private:
  std::string wrapper_;
  int port_ = 0;
};

// "--data DIR", for a warehouse inside `directory`.
std::string DataFlag(const TemporaryDirectory& directory);

// One server with three nodes and no passwords, for the tests that do not need their own.
const Server& SharedServer();

}  // namespace threescore
