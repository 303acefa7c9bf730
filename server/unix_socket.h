#pragma once

#include <cstdint>
#include <filesystem>

namespace threescore::server {

// A listening Unix socket, named as libpq expects: DIR/.s.PGSQL.PORT. Whoever can reach the
// directory can connect.
class UnixSocket {
 public:
  // Replaces a socket of that name on which nobody listens. Throws 58030.
  UnixSocket(const std::filesystem::path& directory, uint16_t port);
  UnixSocket(const UnixSocket&) = delete;
  UnixSocket& operator=(const UnixSocket&) = delete;
  // Removes the name.
  ~UnixSocket();

  // /tmp/threescore-UID, which only this user can enter. It makes that if need be, and clears it of
  // what crashes have left. Throws 58030. A socket in the data directory would keep many programs
  // from copying that.
  static std::filesystem::path PrivateDirectory();

  // The caller closes it.
  int descriptor() const { return descriptor_; }

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace threescore::server
