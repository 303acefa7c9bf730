#include "engine/catalog/pinned_versions.h"

namespace threescore {

PinnedVersions::Version PinnedVersions::Pin(const std::function<Version()>& latest) {
  const std::shared_lock not_excluded(exclusion_);
  const auto pin = std::make_shared<const Version>(latest());
  const std::lock_guard lock(mutex_);
  std::erase_if(pins_, [](const auto& other) { return other.expired(); });
  pins_.emplace_back(pin);
  return {pin, pin->get()};
}

std::vector<PinnedVersions::Version> PinnedVersions::List() const {
  const std::lock_guard lock(mutex_);
  std::vector<Version> versions;
  for (const auto& weak : pins_) {
    if (const auto pin = weak.lock()) versions.push_back(*pin);
  }
  return versions;
}

}  // namespace threescore
