// Writes and merges over a failing disk, and reads of damaged bytes.
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <random>

#include "engine/catalog/sqlite.h"
#include "tests/unit/session/upkeep_fixture.h"

namespace threescore {
namespace {

using Fault = FaultyStore::Fault;
using testing::HasSubstr;

class DiskFaultTest : public UpkeepTest {
 protected:
  DiskFaultTest() { Sql("CREATE TABLE u (a int, b text)"); }

  std::string Totals() { return Sql("SELECT count(*), sum(a), count(DISTINCT b) FROM u"); }
  // The SQLSTATE and message of reading all of u.
  std::string ReadError() {
    try {
      client_->StartQuery("TABLE u");
      client_->Read(*client_->NextResult());
    } catch (const SqlError& error) {
      client_->Sync();
      return fmt::format("{} {}", error.state() == SqlState::kDataCorrupted, error.message());
    }
    return "none";
  }
  void Stop() {
    client_.reset();
    warehouse_.reset();
  }
};

TEST_F(DiskFaultTest, EveryKindOfWriteFailsCleanlyAndThenResumes) {
  Load("u", 0);
  Load("u", 1000);
  const std::string before = Totals();
  Client reader(*warehouse_);
  std::string lines = reader.Run("COPY u TO STDOUT");
  std::erase(lines, ';');
  for (const Fault fault : {Fault::kFullDisk, Fault::kFailedWrite, Fault::kFailedSync}) {
    store_->fault = fault;
    for (const char* sql : {"INSERT INTO u TABLE u", "COPY u FROM STDIN", "UPDATE u SET a = 0",
                            "CREATE TABLE v AS TABLE u", "VACUUM u"}) {
      EXPECT_EQ(Sql(sql, lines), fault == Fault::kFullDisk ? "53100" : "58030") << sql;
      EXPECT_EQ(reader.Run("SELECT count(*), sum(a), count(DISTINCT b) FROM u"), before) << sql;
      EXPECT_EQ(StoredFiles(), 2) << sql;
    }
  }
  store_->fault = Fault::kNone;
  EXPECT_EQ(Sql("COPY u FROM STDIN", lines), "COPY 2000");
  EXPECT_EQ(Sql("VACUUM u"), "VACUUM");
  EXPECT_EQ(Totals(), "4000,3998000,2000");
}

TEST_F(DiskFaultTest, OnlyAcknowledgedWritesSurviveRandomFaultsAndRestarts) {
  std::mt19937 random(7);
  StartBackgroundMerges();
  int rows = 0;
  for (int round = 0; round < 120; ++round) {
    store_->fault = static_cast<Fault>(random() % 2 == 0 ? 0 : random() % 4);
    store_->fails_to_remove = random() % 4 == 0;
    const int more = random() % 2 == 0 ? 1 : 1000;
    if (Load("u", rows, more).starts_with("INSERT")) rows += more;
    if (random() % 8 == 0) Sql("VACUUM u");
    if (random() % 16 == 0) Restart();
  }
  store_->fault = Fault::kNone;
  store_->fails_to_remove = false;
  options_.log_upkeep_error = nullptr;
  Restart();
  EXPECT_EQ(Sql("VACUUM u"), "VACUUM");
  EXPECT_EQ(Totals(), fmt::format("{0},{1},{0}", rows, int64_t{rows} * (rows - 1) / 2));
  EXPECT_EQ(StoredFiles(), 1);
}

TEST_F(DiskFaultTest, ABackgroundMergeIsRetriedOnceSpaceIsBack) {
  Load("u", 0);
  Load("u", 1000);
  store_->fault = Fault::kFullDisk;
  StartBackgroundMerges();
  Await([&] { return upkeep_errors_ > 0; });
  EXPECT_EQ(Totals(), "2000,1999000,2000");
  store_->fault = Fault::kNone;
  Await([&] { return StoredFiles() == 1; });
  EXPECT_EQ(Totals(), "2000,1999000,2000");
}

TEST_F(DiskFaultTest, AMetastoreThatCannotGrowLosesNothing) {
  Load("u", 0, 1);
  Load("u", 1, 1);
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &none);
  const std::vector<std::string> outcomes = {Load("u", 2, 1), Sql("DELETE FROM u"), Sql("VACUUM")};
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(outcomes, testing::Each("58030"));
  EXPECT_EQ(Load("u", 10, 1), "INSERT 0 1");
  Restart();
  EXPECT_EQ(Totals(), "3,11,3");
}

TEST_F(DiskFaultTest, AFlippedBitInAFileIsReportedAndNeverMerged) {
  Load("u", 0);
  const std::string name = store_->List().at(0);
  Load("u", 1000);
  const std::filesystem::path path = directory_.path() / "files" / name;
  const auto flip = [&](size_t bit) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    const int byte = file.seekg(bit / 8).get();
    file.seekp(bit / 8).put(static_cast<char>(byte ^ 1 << bit % 8));
  };
  std::mt19937 random(11);
  for (int round = 0; round < 10; ++round) {
    const size_t bit = random() % (8 * std::filesystem::file_size(path));
    flip(bit);
    Restart();
    EXPECT_THAT(ReadError(), HasSubstr("true file \"" + name + "\" is damaged")) << bit;
    EXPECT_EQ(Sql("VACUUM u"), "XX001") << bit;
    flip(bit);
  }
  Restart();
  EXPECT_EQ(Totals(), "2000,1999000,2000");
}

TEST_F(DiskFaultTest, AFlippedBitInAnInlineFileIsReported) {
  Sql("INSERT INTO u VALUES (1, 'findable')");
  Stop();
  {
    Sqlite metastore(directory_.path() / "metastore.db");
    std::string body;
    metastore.Run("SELECT body FROM file", {}, [&](const auto& row) { body = row.Bytes(0); });
    body.at(body.find("findable")) ^= 1;
    metastore.Run("UPDATE file SET body = ?", {body});
  }
  EXPECT_THAT([&] { Restart(); }, testing::ThrowsMessage<SqlError>(
                                      testing::ContainsRegex("damaged.* file .*[.]inline")));
}

}  // namespace
}  // namespace threescore
