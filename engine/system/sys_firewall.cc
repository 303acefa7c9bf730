// sys.firewall_rules, whose times are in UTC. It is among the tables that need a grant.
#include "engine/catalog/firewall.h"
#include "engine/system/definition.h"

namespace threescore {
namespace {

void FillFirewallRules(const SystemContext& context, SystemRows& rows) {
  context.catalog.catalog().firewall_rules.ForEach([&rows](const auto& rule) {
    rows.Add({{"id", rule->oid},
              {"name", rule->name},
              {"start_ip_address", IpAddressText(rule->first)},
              {"end_ip_address", IpAddressText(rule->last)},
              {"create_date", rule->created},
              {"modify_date", rule->modified}});
  });
}

}  // namespace

std::vector<SystemTable> SysFirewallTables() {
  using enum TypeId;
  return {{.oid = 14600,
           .name = "firewall_rules",
           .columns = {{"id", kInt4},
                       {"name", kVarchar},
                       {"start_ip_address", kVarchar},
                       {"end_ip_address", kVarchar},
                       {"create_date", kTimestamp},
                       {"modify_date", kTimestamp}},
           .fill = FillFirewallRules}};
}

}  // namespace threescore
