#include "server/socket_address.h"

#include <absl/cleanup/cleanup.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "engine/base/error.h"
#include "engine/catalog/firewall.h"

namespace threescore::server {
namespace {

std::string HostOf(const sockaddr* address) {
  if (address == nullptr || (address->sa_family != AF_INET && address->sa_family != AF_INET6)) {
    return "";
  }
  const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  char text[NI_MAXHOST];
  if (getnameinfo(address, size, text, sizeof text, nullptr, 0, NI_NUMERICHOST) != 0) return "";
  constexpr std::string_view kMappedIpv4 = "::ffff:";
  const std::string_view host = text;
  const bool is_mapped = host.starts_with(kMappedIpv4) && host.find('.') != std::string_view::npos;
  return std::string(is_mapped ? host.substr(kMappedIpv4.size()) : host);
}

std::string HostOf(int socket, decltype(getsockname) get_name) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  return get_name(socket, address, &size) == 0 ? HostOf(address) : "";
}

}  // namespace

std::string LocalHost(int socket) { return HostOf(socket, getsockname); }
std::string PeerHost(int socket) { return HostOf(socket, getpeername); }

int PeerPort(int socket) {
  sockaddr_in6 address{};  // IPv4's has its port in the same place.
  socklen_t size = sizeof address;
  getpeername(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

std::vector<std::string> MachineHosts() {
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return {};
  const absl::Cleanup free_list = [list] { freeifaddrs(list); };
  std::vector<std::string> hosts;
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    hosts.push_back(HostOf(entry->ifa_addr));
  }
  std::erase(hosts, "");
  return hosts;
}

std::string ListenHost(std::string_view address) {
  const std::string_view host = address.substr(0, address.find('%'));
  const std::optional<std::string> parsed =
      ParseIpAddress(host == "localhost" ? "127.0.0.1" : host);
  if (!parsed) {
    throw SqlError(SqlState::kConfigFileError, "cannot listen on \"{}\": not an IP address",
                   address);
  }
  return IpAddressText(*parsed).append(address.substr(host.size()));
}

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
