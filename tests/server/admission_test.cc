// Who gets in on this machine: the Unix socket, failed logins, and the limits on connections.
#include <unistd.h>

#include <csignal>
#include <list>

#include "tests/server/raw_client.h"
#include "tests/server/service_fixture.h"

namespace threescore {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Admission : public ServiceFixture {
 protected:
  static std::string PrivateFolder() { return "threescore-" + std::to_string(geteuid()); }
  // A wrapper with which the server makes that folder in the test's own.
  std::string OwnTmp() const { return "env TMPDIR=" + PathOf("") + " "; }

  std::string OnSocket(const Server& server, const std::string& folder = PrivateFolder()) const {
    return "host=" + PathOf(folder) + " port=" + std::to_string(server.port()) +
           " user=postgres dbname=postgres ";
  }
  size_t SocketsIn(const std::string& folder) const {
    return std::ranges::count_if(fs::directory_iterator(PathOf(folder)),
                                 [](const auto& entry) { return entry.is_socket(); });
  }
};

TEST_F(Admission, TheOwnerResetsALostPasswordOnTheUnixSocket) {
  const Server server(DataFlag(directory_), "forgotten", OwnTmp());
  EXPECT_THAT(server.Psql("SELECT 1"), HasSubstr("password authentication failed"));
  EXPECT_EQ(PsqlAt(OnSocket(server), "ALTER ROLE postgres PASSWORD '" + std::string(kPassword) +
                                         "'; SELECT inet_client_addr() IS NULL"),
            "ALTER ROLE\nt\n");
  EXPECT_EQ(server.Psql("SELECT host(inet_client_addr())"), "127.0.0.1\n");
  EXPECT_THAT(PsqlAt(OnSocket(server) + "user=nobody", ""), HasSubstr("does not exist"));
  EXPECT_THAT(
      RunProgram("status -w -h " + PathOf(PrivateFolder()) + " -p " + std::to_string(server.port()))
          .output,
      HasSubstr("online"));
}

TEST_F(Admission, OtherUsersOfTheMachineNeedThePassword) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can be another user";
  fs::permissions(directory_.path(), fs::perms::others_exec, fs::perm_options::add);
  const Server server(DataFlag(directory_) + " --socket-dir " + PathOf(""));
  EXPECT_THAT(PsqlAt(OnSocket(server, ""), "", kAsNobody), HasSubstr("no password supplied"));
  EXPECT_EQ(PsqlAt(OnSocket(server, "") + "password=" + kPassword, "SELECT 1", kAsNobody), "1\n");
}

TEST_F(Admission, LeavesNoSocketBehindAndReplacesOneThatACrashLeft) {
  fs::create_directory(PathOf("run"));
  const std::string flags = Flags() + "--http-port 0 --socket-dir " + PathOf("run");
  const std::string port = " --port " + std::to_string(Server(flags).port());
  EXPECT_EQ(SocketsIn("run"), 1);
  Server server(flags + port);
  EXPECT_EQ(PsqlAt(OnSocket(server, "run"), "SELECT 1"), "1\n");
  // A server on another address must not take the name from under it.
  EXPECT_THAT(RunProgram("serve --listen 127.0.0.2 --http-port 0 --data " + PathOf("second") +
                         " --socket-dir " + PathOf("run") + port)
                  .output,
              HasSubstr("could not listen on Unix socket"));
  EXPECT_EQ(PsqlAt(OnSocket(server, "run"), "SELECT 1"), "1\n");
  server.Stop(SIGTERM);
  EXPECT_EQ(SocketsIn("run"), 0);
}

TEST_F(Admission, ClearsItsOwnFolderOfOldSocketsThatNobodyListensOn) {
  const Server running("--data " + PathOf("other"), kPassword, OwnTmp());
  Server(Flags(), kPassword, OwnTmp()).Stop(SIGKILL);
  RunShell("touch -d yesterday " + PathOf(PrivateFolder()) + "/.s.*");
  EXPECT_EQ(SocketsIn(PrivateFolder()), 2);
  Server(Flags(), kPassword, OwnTmp()).Stop(SIGTERM);
  EXPECT_EQ(SocketsIn(PrivateFolder()), 1);
  EXPECT_EQ(PsqlAt(OnSocket(running), "SELECT 1"), "1\n");
}

TEST_F(Admission, StartsWithoutTheSocketIfItsOwnFolderIsNotPrivate) {
  fs::create_directory(PathOf(PrivateFolder()));
  fs::permissions(PathOf(PrivateFolder()), fs::perms::all);
  const Server server(Flags(), kPassword, OwnTmp());
  EXPECT_THAT(server.Log(), HasSubstr("a private directory"));
  EXPECT_EQ(SocketsIn(PrivateFolder()), 0);
  EXPECT_EQ(server.Psql("SELECT 1"), "1\n");
}

TEST_F(Admission, AnUnknownUserGetsTheSameChallengeAfterARestartAndANewPassword) {
  const auto salt_of = [](const Server& server, const std::string& user) {
    RawClient client(server, RawClient::Login::kNone);
    client.Exchange(messages::Startup({"user", user}), 'R');
    const std::string first = "n,,n=,r=nonce";
    const std::string challenge =
        client
            .Exchange(messages::Message('p', messages::String("SCRAM-SHA-256") +
                                                 messages::Int32(first.size()) + first),
                      'R')
            .bodies.at(0);
    return challenge.substr(challenge.find(",s="));
  };
  std::optional<Server> server(std::in_place, DataFlag(directory_));
  const std::string salt = salt_of(*server, "nobody");
  EXPECT_EQ(salt.size(), salt_of(*server, "postgres").size());
  EXPECT_NE(salt, salt_of(*server, "somebody"));
  server->Psql("ALTER ROLE postgres PASSWORD NULL");
  server.emplace(DataFlag(directory_));
  EXPECT_EQ(salt_of(*server, "nobody"), salt);
}

TEST_F(Admission, WrongPasswordsLockNobodyOut) {
  const Server server(DataFlag(directory_));
  for (int attempt = 0; attempt < 2; ++attempt) {
    PsqlAt(server.Address() + "sslmode=disable password=wrong", "");
  }
  EXPECT_EQ(server.Psql("SELECT 1"), "1\n");
  EXPECT_TRUE(Eventually(
      [&] { return Metric(server, "threescore_logins_total{outcome=\"wrong_password\"}") == 2; }));
}

TEST_F(Admission, KeepsRoomForSuperusersAndBeyondThatForTheOwner) {
  const Server server(Flags() + "--max-connections 8", kPassword, OwnTmp());
  RawClient first(server);
  first.Exchange(messages::Query("CREATE USER ann"));
  std::list<RawClient> clients;
  const auto sessions_for = [&](const std::string& user) {
    for (int count = 0;; ++count) {
      const messages::Replies replies =
          clients.emplace_back(server, RawClient::Login::kNone)
              .Exchange(messages::Startup({"user", user, "database", "postgres"}));
      if (replies.types.ends_with('Z')) continue;
      EXPECT_EQ(replies.Error(), "FATAL 53300");
      return count;
    }
  };
  EXPECT_EQ(sessions_for("ann"), 4);
  EXPECT_EQ(sessions_for("postgres"), 3);
  EXPECT_EQ(PsqlAt(OnSocket(server), "SHOW max_connections"), "8\n");
}

TEST_F(Admission, SilentConnectionsMakeWayForOthers) {
  const Server server(Flags() + "--login-timeout 600");
  std::list<RawClient> silent;
  for (int i = 0; i < 300; ++i) silent.emplace_back(server, RawClient::Login::kNone);
  EXPECT_EQ(server.Psql("SELECT 1"), "1\n");
  EXPECT_EQ(silent.front().Receive().Error(), "FATAL 57014");
}

}  // namespace
}  // namespace threescore
