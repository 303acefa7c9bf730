#include "server/cluster/pool_record.h"

#include <sstream>

#include "engine/base/error.h"
#include "server/small_file.h"

namespace threescore::server {
namespace {

constexpr std::string_view kFileName = "pool";

}  // namespace

PoolRecord PoolRecord::Load(const std::filesystem::path& data_directory, size_t nodes_flag) {
  PoolRecord record;
  const std::filesystem::path file = data_directory / kFileName;
  if (const std::optional<std::string> text = ReadSmallFile(file)) {
    int64_t nodes = 0;
    std::string name, activity;
    if (!(std::istringstream(*text) >> nodes >> name >> activity >> record.nodes_flag)) {
      throw SqlError(SqlState::kDataCorrupted, "\"{}\" is damaged", file.string())
          .Hint("Remove it, and set the service level again.");
    }
    record.level = name == "-" ? ServiceLevel::OfNodes(nodes) : ServiceLevel::Named(name);
    record.paused = activity == "paused";
  }
  if (nodes_flag != 0 && nodes_flag != record.nodes_flag && nodes_flag != record.level.nodes) {
    record.level = ServiceLevel::OfNodes(nodes_flag);
  }
  record.nodes_flag = nodes_flag;
  return record;
}

void PoolRecord::Save(const std::filesystem::path& data_directory) const {
  WriteSmallFile(data_directory / kFileName,
                 fmt::format("{} {} {} {}", level.nodes, level.name.value_or("-"),
                             paused ? "paused" : "running", nodes_flag));
}

}  // namespace threescore::server
