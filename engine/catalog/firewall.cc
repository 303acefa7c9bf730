#include "engine/catalog/firewall.h"

#include <arpa/inet.h>

namespace threescore {
namespace {

constexpr size_t kV4Bytes = 4, kV6Bytes = 16;
constexpr std::string_view kMappedPrefix("\0\0\0\0\0\0\0\0\0\0\xFF\xFF", kV6Bytes - kV4Bytes);

}  // namespace

std::optional<std::string> ParseIpAddress(std::string_view text) {
  const bool is_v6 = text.find(':') != std::string_view::npos;
  std::string address(is_v6 ? kV6Bytes : kV4Bytes, '\0');
  if (inet_pton(is_v6 ? AF_INET6 : AF_INET, std::string(text).c_str(), address.data()) != 1) {
    return std::nullopt;
  }
  return address.starts_with(kMappedPrefix) ? address.substr(kMappedPrefix.size()) : address;
}

std::string IpAddressText(std::string_view address) {
  char text[INET6_ADDRSTRLEN];
  return inet_ntop(address.size() == kV4Bytes ? AF_INET : AF_INET6, address.begin(), text,
                   sizeof text);
}

bool FirewallAdmits(const Catalog& catalog, std::string_view host) {
  const std::optional<std::string> address = ParseIpAddress(host.substr(0, host.find('%')));
  if (!address) return false;
  bool covered = false;
  catalog.firewall_rules.ForEach([&](const std::shared_ptr<const FirewallRule>& rule) {
    covered |=
        rule->first.size() == address->size() && rule->first <= *address && *address <= rule->last;
  });
  return covered;
}

}  // namespace threescore
