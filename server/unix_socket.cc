#include "server/unix_socket.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "engine/base/error.h"

namespace threescore::server {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNamePrefix = ".s.PGSQL.";
constexpr int kSocketType = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

bool IsAbandoned(const sockaddr_un& address) {
  if (std::error_code ignored; !fs::is_socket(address.sun_path, ignored)) return false;
  const int probe = socket(AF_UNIX, kSocketType, 0);
  const bool refused =
      connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
      errno == ECONNREFUSED;
  close(probe);
  return refused;
}

}  // namespace

UnixSocket::UnixSocket(const fs::path& directory, uint16_t port)
    : path_(fs::absolute(directory) / fmt::format("{}{}", kNamePrefix, port)) {
  const auto failure = [this](int code) {
    return SqlError(SqlState::kIoError, "could not listen on Unix socket \"{}\": {}",
                    path_.string(), std::generic_category().message(code))
        .Hint("Choose another directory with --socket-dir.");
  };
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path_.native().size() >= sizeof address.sun_path) throw failure(ENAMETOOLONG);
  path_.native().copy(address.sun_path, sizeof address.sun_path);
  if (IsAbandoned(address)) unlink(path_.c_str());

  descriptor_ = socket(AF_UNIX, kSocketType, 0);
  if (descriptor_ < 0 ||
      bind(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      chmod(path_.c_str(), ACCESSPERMS) != 0 || listen(descriptor_, SOMAXCONN) != 0) {
    const int code = errno;
    close(descriptor_);
    throw failure(code);
  }
}

UnixSocket::~UnixSocket() { unlink(path_.c_str()); }

void UnixSocket::RemoveLeftovers(const fs::path& directory) {
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    if (entry.path().filename().native().starts_with(kNamePrefix) && entry.is_socket()) {
      fs::remove(entry.path());
    }
  }
}

}  // namespace threescore::server
