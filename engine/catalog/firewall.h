// Firewall rules: the ranges of IP addresses from which clients on other machines may connect.
//
// An address is held as its 4 or 16 bytes, in network order. IPv4 mapped into IPv6 is IPv4, so no
// IPv6 range admits an IPv4 client.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "engine/catalog/catalog.h"

namespace threescore {

// Nullopt unless it is a whole IPv4 or IPv6 address.
std::optional<std::string> ParseIpAddress(std::string_view text);
std::string IpAddressText(std::string_view address);

struct FirewallRule {
  Oid oid = 0;
  std::string name;
  std::string first, last;  // Of one family. Both are in the range.
  int64_t created = 0, modified = 0;

  static auto Fields(auto& self) {
    return std::tie(self.oid, self.name, self.first, self.last, self.created, self.modified);
  }
};

// Whether some rule covers the numeric host, which may end in a zone such as "%eth0".
bool FirewallAdmits(const Catalog& catalog, std::string_view host);

}  // namespace threescore
