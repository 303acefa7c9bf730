#include "server/unix_socket.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "engine/base/error.h"

namespace threescore::server {
namespace {

namespace fs = std::filesystem;

constexpr int kSocketType = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

// A path that does not fit is cut short.
sockaddr_un AddressOf(const fs::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.native().copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

void RemoveIfAbandoned(const fs::path& path) {
  if (std::error_code ignored; !fs::is_socket(path, ignored)) return;
  const sockaddr_un address = AddressOf(path);
  const int probe = socket(AF_UNIX, kSocketType, 0);
  if (connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
      errno == ECONNREFUSED) {
    unlink(path.c_str());
  }
  close(probe);
}

}  // namespace

UnixSocket::UnixSocket(const fs::path& directory, uint16_t port)
    : path_(fs::absolute(directory) / fmt::format(".s.PGSQL.{}", port)) {
  const auto failure = [this](int code) {
    return SqlError(SqlState::kIoError, "could not listen on Unix socket \"{}\": {}",
                    path_.string(), std::generic_category().message(code))
        .Hint("Choose another directory with --socket-dir.");
  };
  const sockaddr_un address = AddressOf(path_);
  if (path_.native() != address.sun_path) throw failure(ENAMETOOLONG);
  RemoveIfAbandoned(path_);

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

fs::path UnixSocket::PrivateDirectory() {
  const char* given = std::getenv("TMPDIR");
  fs::path directory = fs::path(given != nullptr && *given != '\0' ? given : "/tmp") /
                       fmt::format("threescore-{}", geteuid());
  mkdir(directory.c_str(), S_IRWXU);
  struct stat facts{};
  if (lstat(directory.c_str(), &facts) != 0 || facts.st_uid != geteuid() ||
      (facts.st_mode & (S_IFMT | S_IRWXG | S_IRWXO)) != S_IFDIR) {
    throw SqlError(SqlState::kIoError,
                   "could not make \"{}\" a private directory for the Unix socket",
                   directory.string())
        .Hint("Choose another with --socket-dir.");
  }
  // A younger one may belong to a server that is about to listen.
  const auto old = fs::file_time_type::clock::now() - std::chrono::minutes(1);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, ignored)) {
    if (entry.last_write_time(ignored) < old) RemoveIfAbandoned(entry.path());
  }
  return directory;
}

}  // namespace threescore::server
