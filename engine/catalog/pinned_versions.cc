#include "engine/catalog/pinned_versions.h"

namespace threescore {

PinnedVersions::Version PinnedVersions::Pin(const std::function<Version()>& latest) {
  const std::shared_lock not_excluded(exclusion_);
  const auto pin = std::make_shared<const Entry>(Entry{latest(), std::chrono::steady_clock::now()});
  const std::lock_guard lock(mutex_);
  std::erase_if(pins_, [](const auto& other) { return other.expired(); });
  pins_.emplace_back(pin);
  return {pin, pin->version.get()};
}

std::vector<PinnedVersions::Version> PinnedVersions::List(std::chrono::milliseconds age) const {
  const std::lock_guard lock(mutex_);
  const auto latest_start = std::chrono::steady_clock::now() - age;
  std::vector<Version> versions;
  for (const auto& weak : pins_) {
    const auto pin = weak.lock();
    if (pin != nullptr && pin->since <= latest_start) versions.push_back(pin->version);
  }
  return versions;
}

}  // namespace threescore
