#include "server/socket_address.h"

#include <netdb.h>
#include <sys/socket.h>

namespace threescore::server {
namespace {

std::string HostOf(int socket, decltype(getsockname) get_name) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  char text[NI_MAXHOST];
  if (get_name(socket, address, &size) != 0 ||
      getnameinfo(address, size, text, sizeof text, nullptr, 0, NI_NUMERICHOST) != 0) {
    return "";
  }
  constexpr std::string_view kMappedIpv4 = "::ffff:";
  const std::string_view host = text;
  return std::string(host.starts_with(kMappedIpv4) ? host.substr(kMappedIpv4.size()) : host);
}

}  // namespace

std::string LocalHost(int socket) { return HostOf(socket, getsockname); }
std::string PeerHost(int socket) { return HostOf(socket, getpeername); }

bool IsLoopback(std::string_view numeric_host) {
  return numeric_host.starts_with("127.") || numeric_host == "::1";
}

bool IsWildcard(std::string_view numeric_host) {
  return numeric_host == "0.0.0.0" || numeric_host == "::";
}

bool StaysOnMachine(int socket) {
  const std::string peer = PeerHost(socket);
  return IsLoopback(peer) || (!peer.empty() && peer == LocalHost(socket));
}

}  // namespace threescore::server
