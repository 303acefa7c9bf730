// The catalog versions at which open transactions that may write froze. Those find their conflicts
// by comparing files, so a file that one sees must not be merged away. Thread safe.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "engine/catalog/catalog.h"

namespace threescore {

class PinnedVersions {
 public:
  using Version = std::shared_ptr<const Catalog>;

  // The latest version, pinned for as long as the result or a copy of it is held.
  Version Pin(const std::function<Version()>& latest);
  // Those that have been pinned for at least `age`.
  std::vector<Version> List(std::chrono::milliseconds age) const;
  // Pin() waits while the result is held.
  std::unique_lock<std::shared_mutex> Exclude() { return std::unique_lock(exclusion_); }

 private:
  struct Entry {
    Version version;
    std::chrono::steady_clock::time_point since;
  };

  std::shared_mutex exclusion_;
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<const Entry>> pins_;
};

}  // namespace threescore
