// Starting, configuring and stopping the program.
#include <gmock/gmock.h>

#include <csignal>

#include "tests/server/raw_client.h"

namespace threescore {
namespace {

using messages::CopyData;
using messages::Query;
using testing::HasSubstr;

class Lifecycle : public testing::Test {
 protected:
  std::string Flags() const { return DataFlag(directory_) + " --auth trust "; }
  std::string ConfigFlag(const std::string& toml) const {
    directory_.Write("config.toml", toml);
    return "--config " + (directory_.path() / "config.toml").string();
  }
  // What the program says as it refuses to start.
  std::string Refusal(const std::string& flags) const {
    const Outcome outcome = RunProgram("serve " + DataFlag(directory_) + " " + flags);
    EXPECT_GT(outcome.exit_code, 0) << flags;
    return outcome.output;
  }

  const TemporaryDirectory directory_;
};

TEST_F(Lifecycle, KeepsJustTheAcknowledgedDataHoweverItStops) {
  Server(Flags()).Psql("CREATE TABLE t (n int) WITH (DISTRIBUTION = HASH (n))");
  int rows = 0;
  for (const int signal : {SIGTERM, SIGKILL, SIGINT, SIGKILL}) {
    Server server(Flags() + "--drain-timeout 0 --nodes " + std::to_string(1 + rows % 3));
    RawClient writer(server), unfinished(server);
    EXPECT_EQ(writer.Ask("SELECT count(*) FROM t"), std::to_string(rows));
    unfinished.Exchange(Query("COPY t FROM STDIN") + CopyData("1\n2\n"), 'G');
    EXPECT_EQ(writer.Exchange(Query("INSERT INTO t SELECT * FROM generate_series(1, 30000)")).types,
              "CZ");
    EXPECT_EQ(writer.Exchange(Query("INSERT INTO t VALUES (5)")).types, "CZ");
    rows += 30001;
    EXPECT_EQ(server.Stop(signal), signal == SIGKILL ? -1 : 0);
  }
  EXPECT_EQ(Server(Flags()).Psql("SELECT count(*), sum(n) FROM t"), "120004|1800060020\n");
}

TEST_F(Lifecycle, ShutsDownWhateverItsClientsAreDoing) {
  Server server(Flags() + "--drain-timeout 1");
  RawClient idle(server), busy(server), stalled(server), silent(server, RawClient::Login::kNone);
  busy.Send(Query("SELECT sum(n % 7) FROM generate_series(1, 1000000000000000) n"));
  // Once this row starts to arrive, the server is stuck in a write that no socket buffer can take.
  stalled.Exchange(Query("SELECT repeat('x', 50000000)"), 'T');
  EXPECT_EQ(server.Stop(SIGTERM), 0);
  EXPECT_EQ(idle.Receive().Error(), "FATAL 57P01");
  EXPECT_EQ(busy.Receive().Error(), "FATAL 57P01");
}

TEST_F(Lifecycle, RefusesASecondServerOnOneDirectory) {
  const Server first(Flags());
  EXPECT_THAT(Refusal("--port 0"), HasSubstr("in use"));
  EXPECT_EQ(first.Psql("SELECT 1"), "1\n");
}

TEST_F(Lifecycle, SaysWhenItsPortIsTaken) {
  EXPECT_THAT(Refusal("--port " + std::to_string(SharedServer().port())),
              HasSubstr("could not listen on 127.0.0.1"));
}

TEST_F(Lifecycle, RefusesTrustOffLoopbackBeforeItDoesAnything) {
  directory_.Write("data", "A file, so that a server that let an address pass would still stop.");
  for (const std::string address : {"0.0.0.0", "::", "192.0.2.1"}) {
    EXPECT_THAT(Refusal("--port 0 --auth trust --listen " + address),
                HasSubstr("not a loopback address"));
  }
  EXPECT_THAT(Refusal("--port 0 --listen warehouse.invalid"), HasSubstr("not an IP address"));
}

TEST_F(Lifecycle, ReadsAConfigFileWhoseKeysTheFlagsOverride) {
  const std::string data = (directory_.path() / "from file").string();
  const Server server(ConfigFlag("data = '" + data + R"('
                                  nodes = 2  # A comment.
                                  threads = 5
                                  memory-limit = "1GB"
                                  http-port = 0
                                  sample = false)") +
                      " --threads 3");
  EXPECT_THAT(server.Log(), HasSubstr(data + " (nodes: 2; per node, threads: 3, memory: 1024 MB)"));
  EXPECT_THAT(server.Log(), testing::Not(HasSubstr("sample")));
}

TEST_F(Lifecycle, RefusesBadSettings) {
  EXPECT_THAT(
      Refusal(ConfigFlag("\nnode = 2")),
      HasSubstr("config.toml, line 2: unknown key \"node\"\nThe nearest key is \"nodes\"."));
  for (const auto& [typed, meant] :
       {std::pair("max_connections", "max-connections"), std::pair("memory", "memory-limit"),
        std::pair("listen_addresses", "listen"), std::pair("PORT", "port")}) {
    EXPECT_THAT(Refusal(ConfigFlag(typed + std::string(" = 1"))),
                HasSubstr("is \"" + std::string(meant) + "\"."));
  }
  EXPECT_THAT(Refusal(ConfigFlag("[server]\nport = 1")), HasSubstr("no sections"));
  EXPECT_THAT(Refusal(ConfigFlag("config = 'other'")), HasSubstr("unknown key"));
  EXPECT_THAT(Refusal(ConfigFlag("nodes = [1]")), HasSubstr("expected a string"));
  EXPECT_THAT(Refusal(ConfigFlag("nodes =")), HasSubstr("line 1"));
  // The flags give --data and --port, but the file's values are checked all the same.
  for (const std::string line :
       {"nodes = 61", "port = 70000", "port = -1", "port = 'many'", "data = true", "data = ''",
        "sample = 'no'", "listen = 'dw.invalid'", "tls = 'on'", "memory-limit = '4XB'",
        "threads = 1.5"}) {
    EXPECT_THAT(
        Refusal("--port 0 " + ConfigFlag("\n\n" + line)),
        HasSubstr("config.toml, line 3: bad value for \"" + line.substr(0, line.find(' '))));
  }
  EXPECT_EQ(RunProgram("serve " + ConfigFlag("nodes = 61")).exit_code, 78);
  for (const std::string flag : {"--nodes 0", "--port 70000", "--auth md5", "--memory-limit 4XB",
                                 "--memory-limit 4", "--threads -1", "--config missing.toml"}) {
    EXPECT_THAT(Refusal(flag), HasSubstr(flag.substr(0, flag.find(' '))));
  }
  EXPECT_THAT(RunProgram("serve").output, HasSubstr("--data is required"));
}

TEST_F(Lifecycle, CreatesTheSampleOnce) {
  for (const bool first : {true, false}) {
    const Server server(Flags() + "--sample");
    EXPECT_EQ(server.Log().find("created the database") != std::string::npos, first);
    EXPECT_EQ(server.Psql("SELECT count(*), count(DISTINCT category) FROM sales JOIN product "
                          "USING (product_key) JOIN customer USING (customer_key) JOIN dates "
                          "USING (date_key)",
                          "sample"),
              "1000000|5\n");
  }
}

}  // namespace
}  // namespace threescore
