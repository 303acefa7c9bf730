// `threescore backup` and `threescore restore`, with the real program.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <pqxx/pqxx>
#include <random>
#include <set>
#include <thread>

#include "tests/server/program.h"

namespace threescore {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::set<fs::path> ColumnFilesIn(const fs::path& folder) {
  std::set<fs::path> names;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.extension() == ".col") names.insert(file.filename());
  }
  return names;
}

void FlipAByte(const fs::path& path) {
  std::string bytes = Contents(path);
  bytes[bytes.size() / 2] ^= 1;
  std::ofstream(path, std::ios::binary) << bytes;
}

// Puts a named pipe in the place of a file, so that whoever opens it stops there.
class Obstacle {
 public:
  explicit Obstacle(fs::path file) : file_(std::move(file)), bytes_(Contents(file_)) {
    fs::remove(file_);
    mkfifo(file_.c_str(), 0600);
  }

  void Remove() const {
    fs::remove(file_);
    std::ofstream(file_, std::ios::binary) << bytes_;
  }

 private:
  fs::path file_;
  std::string bytes_;
};

class BackupTest : public testing::Test {
 protected:
  fs::path Path(const std::string& name) const { return directory_.path() / name; }
  std::string BackupArguments(const std::string& flags = "") const {
    return "backup " + Path("dest").string() + " -d '" + server_->Address() + "' " + flags;
  }
  Outcome Backup(const std::string& flags = "") const { return RunProgram(BackupArguments(flags)); }
  std::string RestoreArguments(const std::string& to, const std::string& flags = "") const {
    return "restore " + Path("dest").string() + " --data " + Path(to).string() + ' ' + flags;
  }
  // Restores to a new directory, serves that, and runs the script there.
  std::string AfterRestore(const std::string& script, const std::string& flags = "") {
    const std::string to = "restored" + std::to_string(++restores_);
    const Outcome outcome = RunProgram(RestoreArguments(to, flags));
    if (outcome.exit_code != 0) return outcome.output;
    return Server("--data " + Path(to).string()).Psql(script);
  }
  // Gives the name of its one file.
  fs::path AddTable(const std::string& name) const {
    const std::set<fs::path> before = ColumnFilesIn(Path("data/files"));
    server_->Psql("CREATE TABLE " + name +
                  " AS SELECT n, md5(n::text) FROM generate_series(1, 5000) n");
    for (const fs::path& file : ColumnFilesIn(Path("data/files"))) {
      if (!before.contains(file)) return file;
    }
    return {};
  }

  TemporaryDirectory directory_;
  std::optional<Server> server_{std::in_place, DataFlag(directory_)};
  int restores_ = 0;
};

TEST_F(BackupTest, TheBackupAloneRebuildsTheWholeWarehouse) {
  AddTable("loaded");
  server_->Psql(R"(
    CREATE ROLE analyst LOGIN PASSWORD 'secret'; GRANT SELECT ON loaded TO analyst;
    EXEC sp_set_firewall_rule 'office', '192.0.2.1', '192.0.2.9';
    CREATE RESTORE POINT whole; DELETE FROM loaded WHERE n > 10; VACUUM;
    CREATE DATABASE other FROM RESTORE POINT whole; CREATE TABLE small (id serial);
    INSERT INTO small DEFAULT VALUES; INSERT INTO small DEFAULT VALUES;)");
  ASSERT_EQ(Backup().exit_code, 0);
  server_.reset();
  fs::remove_all(Path("data"));

  const Outcome restored =
      RunProgram(RestoreArguments("new", "--storage " + Path("shared").string()));
  ASSERT_EQ(restored.exit_code, 0) << restored.output;
  EXPECT_THAT(restored.output, testing::AllOf(HasSubstr("copying: 100%"), HasSubstr("verified")));
  server_.emplace("--nodes 3 --data " + Path("new").string(), "not-the-password");
  EXPECT_THAT(Backup().output, testing::AllOf(HasSubstr("backup 2 "), HasSubstr("new: 0 files")));
  EXPECT_EQ(server_->Psql(R"(
    SELECT count(*), nextval('small_id_seq') FROM small; SELECT name FROM sys.firewall_rules;
    \set QUIET on
    CREATE DATABASE back FROM RESTORE POINT whole;
    \connect back
    SELECT count(*) FROM loaded;)"),
            "2|3\noffice\n5000\n");
  pqxx::connection analyst(server_->Address() + " user=analyst password=secret");
  EXPECT_EQ(pqxx::work(analyst).exec1("SELECT count(*) FROM loaded")[0].as<int>(), 10);
  for (const char* folder : {"dest", "new"}) {
    EXPECT_EQ(fs::status(Path(folder)).permissions(), fs::perms::owner_all);
  }
  for (const auto& entry : fs::directory_iterator(Path("dest"))) {
    EXPECT_EQ(entry.status().permissions(), fs::perms::owner_read | fs::perms::owner_write);
  }
}

TEST_F(BackupTest, ItCopiesOnlyWhatIsNewAndKeepsEarlierBackups) {
  const fs::path first = AddTable("first");
  EXPECT_THAT(Backup().output, HasSubstr("new: 1 file,"));
  const fs::path second = AddTable("second");
  EXPECT_THAT(Backup().output, HasSubstr("new: 1 file,"));
  server_->Psql("DROP TABLE first");
  EXPECT_THAT(Backup().output, HasSubstr("new: 0 files"));
  const std::string tables = "SELECT string_agg(name, ',' ORDER BY name) FROM sys.tables";
  EXPECT_EQ(AfterRestore(tables, "--backup 1"), "first\n");
  EXPECT_EQ(AfterRestore(tables), "second\n");
  EXPECT_EQ(ColumnFilesIn(Path("dest")), (std::set{first, second}));
  ASSERT_EQ(Backup("--keep 2").exit_code, 0);
  EXPECT_EQ(ColumnFilesIn(Path("dest")), std::set{second});
  EXPECT_THAT(RunProgram("restore --list " + Path("dest").string()).output,
              testing::MatchesRegex("3 .*postgres\n4 .*postgres\n"));
  EXPECT_THAT(AfterRestore(tables, "--backup 1"), HasSubstr("holds no backup 1"));
}

TEST_F(BackupTest, UnderTransfersAndMergesItIsOfOneMoment) {
  server_->Psql(R"(
    CREATE TABLE account WITH (DISTRIBUTION = HASH (id)) AS
      SELECT n AS id, 0 AS balance, md5(n::text) FROM generate_series(0, 4999) n;
    CREATE TABLE journal (id serial PRIMARY KEY, source int, target int, amount int))");
  std::atomic<int> transfers = 0;
  const auto transfer = [&](const std::stop_token& stop, int seed) {
    pqxx::connection connection(server_->Address());
    std::mt19937 random(seed);
    while (!stop.stop_requested()) {
      const int source = random() % 5000, target = random() % 5000, amount = random() % 100;
      pqxx::work work(connection);
      work.exec_params("UPDATE account SET balance = balance - $2 WHERE id = $1", source, amount);
      work.exec_params("INSERT INTO journal VALUES (DEFAULT, $1, $2, $3)", source, target, amount);
      work.exec_params("UPDATE account SET balance = balance + $2 WHERE id = $1", target, amount);
      work.commit();
      if (++transfers % 10 == 0) pqxx::nontransaction(connection).exec("VACUUM");
    }
  };
  std::vector<int> committed_before;
  {
    const std::jthread one(transfer, 1), other(transfer, 2);
    for (int goal = 15; goal <= 45; goal += 15) {
      ASSERT_TRUE(Eventually([&] { return transfers >= goal; }));
      committed_before.push_back(transfers);
      const Outcome outcome = Backup();
      ASSERT_EQ(outcome.exit_code, 0) << outcome.output;
    }
  }
  for (size_t i = 0; i < committed_before.size(); ++i) {
    EXPECT_EQ(AfterRestore(R"(
      SELECT count(*), count(*) FILTER (WHERE balance <> coalesce(moved, 0)) FROM account LEFT JOIN (
        SELECT id, sum(amount) AS moved FROM (SELECT target AS id, amount FROM journal UNION ALL
          SELECT source, -amount FROM journal) entries GROUP BY id) moves USING (id);
      SELECT max(id) < nextval('journal_id_seq'), count(*) >= )" +
                               std::to_string(committed_before[i]) + " FROM journal",
                           "--backup " + std::to_string(i + 1)),
              "5000|0\nt|t\n");
  }
}

TEST_F(BackupTest, KillingEitherSideDamagesNothing) {
  AddTable("first");
  ASSERT_EQ(Backup().exit_code, 0);
  const fs::path second = AddTable("second"), third = AddTable("third");
  const Obstacle obstacle(Path("data/files") / third);
  for (const bool kills_server : {false, true}) {
    fs::remove(Path("dest") / second);
    Process backup(Program() + BackupArguments());
    ASSERT_TRUE(Eventually([&] { return fs::exists(Path("dest") / second); })) << backup.Log();
    EXPECT_THAT(Backup().output, HasSubstr("in use by another backup"));
    if (kills_server) server_->Stop(SIGKILL);
    EXPECT_EQ(backup.Stop(kills_server ? 0 : SIGKILL), kills_server ? 1 : -1);
    EXPECT_EQ(AfterRestore("SELECT count(*) FROM sys.tables"), "1\n");
  }
  obstacle.Remove();
  server_.emplace(DataFlag(directory_));
  // As if a write had been cut short, of a file and of a manifest.
  fs::resize_file(Path("dest") / second, 100);
  std::ofstream(Path("dest/000002.manifest")) << "3SB";
  EXPECT_THAT(Backup().output, HasSubstr("new: 2 files"));
  EXPECT_FALSE(fs::exists(Path("dest/000002.manifest")));
  EXPECT_EQ(AfterRestore("SELECT count(*) FROM first NATURAL JOIN second NATURAL JOIN third"),
            "5000\n");
}

TEST_F(BackupTest, AKilledRestoreIsNotServedAndCanBeRunAgain) {
  const fs::path first = AddTable("first"), second = AddTable("second");
  ASSERT_EQ(Backup().exit_code, 0);
  const Obstacle obstacle(Path("dest") / second);
  Process restore(Program() + RestoreArguments("new"));
  ASSERT_TRUE(Eventually([&] { return fs::exists(Path("new/files") / first); })) << restore.Log();
  restore.Stop(SIGKILL);
  obstacle.Remove();
  EXPECT_THAT(RunProgram("serve --port 0 --data " + Path("new").string()).output,
              HasSubstr("has not finished"));
  ASSERT_EQ(RunProgram(RestoreArguments("new")).exit_code, 0);
  EXPECT_EQ(Server("--data " + Path("new").string()).Psql("SELECT count(*) FROM second"), "5000\n");
}

TEST_F(BackupTest, DamageIsNamedAndTheNextBackupMendsIt) {
  const fs::path file = AddTable("t");
  ASSERT_EQ(Backup().exit_code, 0);
  for (const fs::path& part : {file, fs::path("000001.catalog"), fs::path("000001.manifest")}) {
    fs::copy_file(Path("dest") / part, Path("saved"));
    FlipAByte(Path("dest") / part);
    EXPECT_THAT(AfterRestore(""), testing::ContainsRegex("backup 1 in .* is damaged: .*checksum"));
    fs::remove(Path("dest") / part);
    EXPECT_THAT(AfterRestore(""), HasSubstr(part.string() + "\" is missing"));
    fs::rename(Path("saved"), Path("dest") / part);
  }
  FlipAByte(Path("dest") / file);
  EXPECT_THAT(Backup("--verify").output, HasSubstr("new: 1 file,"));
  EXPECT_EQ(AfterRestore("SELECT count(*) FROM t", "--backup 1"), "5000\n");

  FlipAByte(Path("data/files") / AddTable("rotten"));
  EXPECT_THAT(Backup().output, HasSubstr("the warehouse is damaged"));
  EXPECT_EQ(AfterRestore("SELECT count(*) FROM sys.tables"), "1\n");
}

TEST_F(BackupTest, AForeignFolderIsLeftAlone) {
  EXPECT_THAT(AfterRestore(""), HasSubstr("No such file or directory"));
  fs::create_directory(Path("dest"));
  EXPECT_THAT(AfterRestore(""), HasSubstr("holds no complete backup"));
  std::ofstream(Path("dest/notes.txt")) << "mine";
  EXPECT_THAT(Backup().output, HasSubstr("is not empty and holds no backups"));
  fs::remove(Path("dest/notes.txt"));
  ASSERT_EQ(Backup().exit_code, 0);
  EXPECT_THAT(RunProgram(RestoreArguments("data")).output, HasSubstr("already holds a warehouse"));
  EXPECT_THAT(RunProgram(RestoreArguments("")).output, HasSubstr("is not empty"));
  server_.emplace("--data " + Path("another").string());
  EXPECT_THAT(Backup().output, HasSubstr("the backups of another warehouse"));
}

TEST_F(BackupTest, AnOrdinaryRoleCannotTakeOne) {
  server_->Psql("CREATE ROLE analyst LOGIN PASSWORD 'secret'");
  const Outcome outcome = RunProgram("backup " + Path("dest").string() + " -d '" +
                                     server_->Address() + " user=analyst password=secret'");
  EXPECT_THAT(outcome.output, HasSubstr("must be superuser"));
  EXPECT_FALSE(fs::exists(Path("dest")));
}

TEST_F(BackupTest, TheServerTakesRestorePointsByItself) {
  server_.emplace("--data " + Path("scheduled").string() +
                  " --restore-point-interval 1s --restore-point-retention 1d");
  server_->Psql("CREATE TABLE t AS SELECT 1");
  EXPECT_TRUE(Eventually([&] {
    return server_->Psql(
               "SELECT DISTINCT kind, rows, expires_at - created_at FROM sys.restore_points") ==
           "scheduled|1|1 day\n";
  }));
}

}  // namespace
}  // namespace threescore
