#include "engine/catalog/exported_snapshots.h"

#include <fmt/format.h>

#include <random>

namespace threescore {

// The random part keeps an identifier from before a restart from naming another snapshot.
std::string ExportedSnapshots::Add(const std::shared_ptr<const Snapshot>& snapshot) {
  const std::lock_guard lock(mutex_);
  std::erase_if(snapshots_, [](const auto& entry) { return entry.second.expired(); });
  std::string identifier = fmt::format("{:08X}-{:08X}-1", std::random_device()(), ++added_);
  snapshots_.emplace(identifier, snapshot);
  return identifier;
}

std::shared_ptr<const ExportedSnapshots::Snapshot> ExportedSnapshots::Find(
    const std::string& identifier) const {
  const std::lock_guard lock(mutex_);
  const auto found = snapshots_.find(identifier);
  return found != snapshots_.end() ? found->second.lock() : nullptr;
}

}  // namespace threescore
