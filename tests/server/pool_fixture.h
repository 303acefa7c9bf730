// What the tests of the compute pool share.
#pragma once

#include <gmock/gmock.h>

#include <iterator>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "tests/server/program.h"

namespace threescore {

inline constexpr char kCreateNumbers[] =
    "CREATE TABLE t WITH (distribution = 'hash(n)') AS SELECT generate_series(1, 100000) AS n";
// It shuffles rows between all nodes.
inline constexpr char kSumNumbers[] =
    "SELECT count(*), sum(total) FROM (SELECT n / 3, sum(n) AS total FROM t GROUP BY 1) g";
inline constexpr char kNumbersSum[] = "33334|5000050000\n";

inline std::vector<int> Integers(const Server& server, const std::string& query) {
  std::istringstream lines(server.Psql(query));
  return {std::istream_iterator<int>(lines), std::istream_iterator<int>()};
}

inline std::vector<int> LocalPids(const Server& server) {
  return Integers(server, "SELECT pid FROM sys.dm_pdw_nodes WHERE type = 'COMPUTE' AND pid > 0");
}

// Such as "ONLINE|1|2|0": the state, and how many nodes are local, joined and on standby.
inline std::string PoolOf(const Server& server) {
  const std::string line = server.Psql(R"(
    SELECT (SELECT min(state) FROM sys.database_service_objectives), count(pid),
           count(*) FILTER (WHERE pid IS NULL AND is_passive = 0), coalesce(sum(is_passive), 0)
    FROM sys.dm_pdw_nodes WHERE type <> 'CONTROL')");
  return line.substr(0, line.size() - 1);
}

inline testing::AssertionResult PoolBecomes(const Server& server, const std::string& expected) {
  std::string seen;
  if (Eventually([&] { return (seen = PoolOf(server)) == expected; })) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "the pool is " << seen << "\n" << server.Log();
}

inline bool Logs(const Process& process, const std::string& text) {
  return Eventually([&] { return process.Log().find(text) != std::string::npos; });
}

class PoolFixture : public testing::Test {
 protected:
  std::string Flags() const { return DataFlag(directory_) + " --auth trust "; }
  std::string PathOf(const std::string& name) const { return directory_.path() / name; }
  std::string JoinArguments(const Server& server, const std::string& host = "127.0.0.1") const {
    return "compute --threads 1 --join " + host + ":" + std::to_string(server.port()) +
           " --secret-file " + PathOf("data/cluster-secret") + " ";
  }
  std::unique_ptr<Process> Join(const Server& server, const std::string& flags = "") const {
    return std::make_unique<Process>(Program() + JoinArguments(server) + flags);
  }

  const TemporaryDirectory directory_;
};

}  // namespace threescore
