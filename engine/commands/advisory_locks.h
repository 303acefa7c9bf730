#pragma once

#include "engine/catalog/lock_manager.h"

namespace threescore {

// What LockRequest::advisory_space holds.
struct AdvisorySpace {
  static AdvisorySpace Of(const LockRequest& request) {
    return {static_cast<Oid>(request.advisory_space >> 8),
            static_cast<uint8_t>(request.advisory_space)};
  }
  uint64_t Pack() const { return uint64_t{database} << 8 | key_parts; }

  Oid database;
  uint8_t key_parts;  // One bigint, or two integers.
};

}  // namespace threescore
