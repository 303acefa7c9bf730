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

  // Those of any port. Requires that no other server uses the directory.
  static void RemoveLeftovers(const std::filesystem::path& directory);

  // The caller closes it.
  int descriptor() const { return descriptor_; }

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace threescore::server
