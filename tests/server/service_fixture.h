// What the tests of the server as a service share.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/server/pool_fixture.h"

namespace threescore {

// Runs `sql` with psql, which prints rows unaligned and errors with their hints. `wrapper` goes
// before the command.
std::string PsqlAt(const std::string& address, const std::string& sql,
                   const std::string& wrapper = "");

// Sends the bytes to the HTTP port, and returns all that comes back until it is closed.
std::string HttpExchange(const Server& server, const std::string& request,
                         const std::string& host = "127.0.0.1", const std::string& wrapper = "");
std::string HttpGet(const Server& server, const std::string& path,
                    const std::string& host = "127.0.0.1", const std::string& wrapper = "");
int HttpPort(const Server& server);
// The value of one sample of /metrics, such as `threescore_nodes{state="serving"}`.
double Metric(const Server& server, const std::string& sample);

// Goes before a command that root runs, to run it as nobody.
inline constexpr char kAsNobody[] = "setpriv --reuid 65534 --regid 65534 --clear-groups ";

// Stands in for systemd: a socket that a process sends its state to.
class FakeServiceManager {
 public:
  FakeServiceManager();
  FakeServiceManager(const FakeServiceManager&) = delete;
  FakeServiceManager& operator=(const FakeServiceManager&) = delete;
  ~FakeServiceManager();

  // Goes before a command. It asks for a watchdog too.
  std::string Environment() const;
  // Skips messages until one has this line. False if none comes.
  bool Hears(const std::string& line);
  // All lines that have arrived by now.
  const std::vector<std::string>& Heard();

 private:
  TemporaryDirectory directory_;
  int socket_;
  std::vector<std::string> lines_;
  size_t skipped_ = 0;
};

class ServiceFixture : public PoolFixture {
 protected:
  std::string ConfigFlag(const std::string& toml) const {
    directory_.Write("config.toml", toml);
    return " --config " + PathOf("config.toml");
  }
  // Sends SIGHUP, and returns what the server logs until it has dealt with that.
  static std::string Reload(const Server& server);
};

}  // namespace threescore
