// Opens the warehouse that is kept in tests/formats for each version of the stored format.
#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "engine/catalog/metastore.h"
#include "tests/server/program.h"

namespace threescore {
namespace {

namespace fs = std::filesystem;

void CheckAndUse(const fs::path& fixture, const std::string& flags) {
  SCOPED_TRACE(fixture.string() + flags);
  const TemporaryDirectory directory;
  fs::copy(fixture / "data", directory.path() / "data", fs::copy_options::recursive);
  const Outcome check = RunProgram("check " + DataFlag(directory));
  ASSERT_EQ(check.exit_code, 0) << check.output;
  const Server server(DataFlag(directory) + flags);
  EXPECT_EQ(server.Psql(Contents(fixture / "use.sql")), Contents(fixture / "use.out"));
}

TEST(StoredFormats, AWarehouseOfEachVersionIsReadAndWritten) {
  for (int version = 1; version <= Metastore::kFormatVersion; ++version) {
    const fs::path fixture = fs::path(FORMATS_DIRECTORY) / ("version-" + std::to_string(version));
    CheckAndUse(fixture, "");
    CheckAndUse(fixture, " --nodes 3");
  }
}

}  // namespace
}  // namespace threescore
