// Machines of a test's own, with no way to any real network.
#pragma once

#include <optional>
#include <string>

#include "tests/server/program.h"

namespace threescore {

// Nullopt if this user can make namespaces and wire them.
inline std::optional<std::string> WhyNoNamespaces() {
  const Outcome probe = RunShell(
      "unshare --net sh -c 'ip link add name hub type bridge && ip link add name wire type veth'");
  if (probe.exit_code == 0) return std::nullopt;
  return "cannot make network namespaces: " + probe.output;
}

// It lasts as long as the process that holds it.
class NetworkNamespace {
 public:
  NetworkNamespace() {
    const auto name = [](const std::string& process) {
      return std::filesystem::read_symlink("/proc/" + process + "/ns/net");
    };
    if (!Eventually([&] { return name(id()) != name("self"); })) {
      throw std::runtime_error("no namespace: " + holder_.Log());
    }
  }

  std::string id() const { return std::to_string(holder_.pid()); }
  // Goes before a command.
  std::string Enter() const { return "nsenter --net --target " + id() + " "; }
  void Ip(const std::string& arguments) const {
    const Outcome outcome = RunShell(Enter() + "ip " + arguments);
    if (outcome.exit_code != 0) throw std::runtime_error(arguments + ": " + outcome.output);
  }

 private:
  Process holder_{"unshare --net sleep infinity"};
};

}  // namespace threescore
