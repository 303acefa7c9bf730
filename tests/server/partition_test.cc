// The server and three nodes, each in a network namespace of its own. Their only way to each other
// is a bridge in the server's, whose links the test cuts.
#include <array>
#include <csignal>
#include <optional>

#include "tests/server/network_namespace.h"
#include "tests/server/pool_fixture.h"

namespace threescore {
namespace {

using testing::HasSubstr;

constexpr char kServerHost[] = "192.0.2.100";

std::string PortOf(size_t node) { return "node" + std::to_string(node); }

void Wire(const NetworkNamespace& hub, const std::array<NetworkNamespace, 3>& spokes) {
  hub.Ip("link set lo up");
  hub.Ip("link add name hub up type bridge");
  hub.Ip("address add " + std::string(kServerHost) + "/24 dev hub");
  for (size_t i = 0; i < spokes.size(); ++i) {
    hub.Ip("link add name " + PortOf(i) + " up master hub type veth peer name wire netns " +
           spokes[i].id());
    spokes[i].Ip("address add 192.0.2." + std::to_string(i + 1) + "/24 dev wire");
    spokes[i].Ip("link set wire up");
  }
}

using Partition = PoolFixture;

TEST_F(Partition, GoesOnWithTheNodesThatCanReachEachOther) {
  if (const std::optional<std::string> reason = WhyNoNamespaces()) GTEST_SKIP() << *reason;
  const NetworkNamespace hub;
  const std::array<NetworkNamespace, 3> spokes;
  Wire(hub, spokes);

  const std::string flags =
      DataFlag(directory_) + " --listen 0.0.0.0 --port 5460 --nodes 3 --node-timeout 3";
  std::optional<Server> server(std::in_place, flags, kPassword, hub.Enter());
  server->Psql(kCreateNumbers);
  std::array<std::optional<Process>, 3> nodes;
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes[i].emplace(spokes[i].Enter() + Program() + JoinArguments(*server, kServerHost));
  }
  const auto serves_with = [&](const std::string& pool) {
    ASSERT_TRUE(PoolBecomes(*server, pool));
    EXPECT_EQ(server->Psql(kSumNumbers), kNumbersSum);
    EXPECT_THAT(server->Psql("SELECT n, repeat(md5(n::text), 9) FROM t ORDER BY 2 OFFSET 99999"),
                HasSubstr("|ffff"));
  };
  serves_with("ONLINE|0|3|0");
  EXPECT_THAT(server->Log(), HasSubstr("joined from 192.0.2.1 (encrypted)"));
  EXPECT_THAT(
      RunShell(spokes[0].Enter() + "psql -wc '' -U postgres -p 5460 -h " + kServerHost).output,
      HasSubstr("no firewall rule"));

  // Off the bridge, its packets vanish without an error. The query is under way before that shows.
  hub.Ip("link set " + PortOf(0) + " nomaster");
  EXPECT_EQ(server->Psql(kSumNumbers), kNumbersSum);
  serves_with("ONLINE|1|2|0");
  hub.Ip("link set " + PortOf(0) + " master hub");
  serves_with("ONLINE|0|3|0");

  // These two reach the server and the third, but not each other.
  for (const size_t i : {1, 2}) hub.Ip("link set " + PortOf(i) + " type bridge_slave isolated on");
  EXPECT_EQ(server->Psql(kSumNumbers), kNumbersSum);
  EXPECT_THAT(server->Log(), HasSubstr("its link with node"));
  EXPECT_TRUE(Eventually([&] {
    return (nodes[1]->Log() + nodes[2]->Log()).find("cannot reach node") != std::string::npos;
  }));
  serves_with("ONLINE|1|2|0");
  hub.Ip("link set " + PortOf(1) + " type bridge_slave isolated off");
  serves_with("ONLINE|0|3|0");

  // They also come back to a server that has restarted.
  server.emplace(flags, kPassword, hub.Enter());
  serves_with("ONLINE|0|3|0");
}

}  // namespace
}  // namespace threescore
