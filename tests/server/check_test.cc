// `threescore check`, on a warehouse that is whole and on one that is damaged.
#include <gmock/gmock.h>

#include <csignal>
#include <fstream>
#include <random>

#include "tests/server/program.h"

namespace threescore {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Check : public testing::Test {
 protected:
  Check() {
    Server server(DataFlag(directory_));
    server.Psql(
        "CREATE TABLE sale AS SELECT n::bigint * n % 100003 AS n, 'kind ' || n % 7 AS the_kind "
        "FROM generate_series(1, 50000) n; DELETE FROM sale WHERE n = 1;"
        "CREATE TABLE tiny AS SELECT 1");
    server.Stop(SIGTERM);
    file_ = *fs::directory_iterator(data_ / "files");
  }

  // What it says as it fails.
  std::string Complaint() const {
    const Outcome outcome = RunProgram("check " + DataFlag(directory_));
    EXPECT_EQ(outcome.exit_code, 1) << outcome.output;
    return outcome.output;
  }

  const TemporaryDirectory directory_;
  const fs::path data_ = directory_.path() / "data";
  fs::path file_;
};

TEST_F(Check, PassesAWholeWarehouseAndRemovesNothing) {
  std::ofstream(data_ / "files/stray") << "left by a crash";
  const Outcome outcome = RunProgram("check " + DataFlag(directory_));
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.output, testing::ContainsRegex("2 tables, 2 files, [0-9]+ bytes: no damage"));
  EXPECT_TRUE(fs::exists(data_ / "files/stray"));
}

TEST_F(Check, NamesAFileThatIsChangedCutOrMissing) {
  const std::string whole = Contents(file_);
  std::vector<std::string> damaged = {"", whole.substr(0, whole.size() - 1), whole + 'x'};
  std::mt19937 random(1);
  for (int i = 0; i < 20; ++i) {
    const size_t from_end = random() % (i % 2 == 0 ? whole.size() : 300);
    damaged.emplace_back(whole)[whole.size() - 1 - from_end] ^= 1 << random() % 8;
  }
  const std::string named = "table postgres.public.sale, file \"" + file_.filename().string();
  for (const std::string& bytes : damaged) {
    std::ofstream(file_, std::ios::binary) << bytes;
    EXPECT_THAT(Complaint(), HasSubstr(named));
  }
  fs::remove(file_);
  EXPECT_THAT(Complaint(), HasSubstr(named));
}

TEST_F(Check, FindsAChangedMetastoreAsDoesTheServer) {
  const fs::path metastore = data_ / "metastore.db";
  const std::string whole = Contents(metastore);
  // The one is within a checksummed body, and the other is also in an index.
  for (const std::string& text : {std::string("the_kind"), file_.filename().string()}) {
    std::string bytes = whole;
    bytes.at(bytes.rfind(text)) ^= 1;
    std::ofstream(metastore, std::ios::binary) << bytes;
    EXPECT_THAT(Complaint(), HasSubstr("metastore"));
    EXPECT_THAT(RunProgram("serve --port 0 " + DataFlag(directory_)).output,
                HasSubstr("metastore"));
    EXPECT_TRUE(fs::exists(file_));
  }
}

TEST_F(Check, NeedsAWarehouseThatIsNotInUse) {
  {
    const Server server(DataFlag(directory_));
    EXPECT_THAT(Complaint(), HasSubstr("is in use"));
  }
  fs::remove_all(data_);
  EXPECT_THAT(Complaint(), HasSubstr("holds no warehouse"));
  EXPECT_FALSE(fs::exists(data_));
}

}  // namespace
}  // namespace threescore
