#include "tests/server/service_fixture.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace threescore {

std::string PsqlAt(const std::string& address, const std::string& sql, const std::string& wrapper) {
  const TemporaryDirectory scratch;
  scratch.Write("script.sql", sql + "\n");
  return RunShell("LC_ALL=C.UTF-8 HOME=/nonexistent timeout 300 " + wrapper + "psql -XAtw '" +
                  address + "' <" + (scratch.path() / "script.sql").string())
      .output;
}

int HttpPort(const Server& server) {
  const std::string log = server.Log();
  const size_t start = log.find("http://");
  if (start == std::string::npos) throw std::runtime_error("no HTTP port: " + log);
  return std::stoi(log.substr(log.rfind(':', log.find('\n', start)) + 1));
}

std::string HttpExchange(const Server& server, const std::string& request, const std::string& host,
                         const std::string& wrapper) {
  const TemporaryDirectory scratch;
  scratch.Write("request", request);
  return RunShell("timeout 300 " + wrapper + "bash -c 'exec 3<>/dev/tcp/" + host + "/" +
                  std::to_string(HttpPort(server)) + " && cat >&3 && cat <&3' <" +
                  (scratch.path() / "request").string())
      .output;
}

std::string HttpGet(const Server& server, const std::string& path, const std::string& host,
                    const std::string& wrapper) {
  return HttpExchange(server, "GET " + path + " HTTP/1.1\r\nConnection: close\r\n\r\n", host,
                      wrapper);
}

double Metric(const Server& server, const std::string& sample) {
  const std::string page = HttpGet(server, "/metrics");
  const size_t start = page.find("\n" + sample + " ");
  if (start == std::string::npos) throw std::runtime_error("no " + sample + " in " + page);
  return std::stod(page.substr(start + sample.size() + 2));
}

FakeServiceManager::FakeServiceManager() : socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  (directory_.path() / "notify").native().copy(address.sun_path, sizeof address.sun_path - 1);
  if (bind(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::runtime_error("could not make a socket for notifications");
  }
  for (const char* path : std::array<const char*, 2>{directory_.path().c_str(), address.sun_path})
    chmod(path, ACCESSPERMS);
}

FakeServiceManager::~FakeServiceManager() { close(socket_); }

std::string FakeServiceManager::Environment() const {
  return "NOTIFY_SOCKET=" + (directory_.path() / "notify").string() + " WATCHDOG_USEC=2000000 ";
}

const std::vector<std::string>& FakeServiceManager::Heard() {
  char bytes[4096];
  for (ssize_t size = 0; (size = recv(socket_, bytes, sizeof bytes, MSG_DONTWAIT)) > 0;) {
    std::istringstream message(std::string(bytes, size));
    for (std::string line; getline(message, line);) lines_.push_back(line);
  }
  return lines_;
}

bool FakeServiceManager::Hears(const std::string& line) {
  return Eventually([&] {
    while (skipped_ < Heard().size()) {
      if (lines_[skipped_++] == line) return true;
    }
    return false;
  });
}

std::string ServiceFixture::Reload(const Server& server) {
  const size_t before = server.Log().size();
  kill(server.pid(), SIGHUP);
  EXPECT_TRUE(Eventually(
      [&] { return server.Log().find(" the configuration", before) != std::string::npos; }));
  return server.Log().substr(before);
}

}  // namespace threescore
