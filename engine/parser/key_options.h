// What keys and indexes can say, in the same terms for the syntax tree and the catalog.
#pragma once

#include <cstdint>

namespace threescore {

enum class IndexKind : uint8_t {
  kPlain,             // CREATE INDEX
  kUnique,            // CREATE UNIQUE INDEX
  kUniqueConstraint,  // UNIQUE
  kPrimaryKey,
};

enum class Deferral : uint8_t { kNotDeferrable, kInitiallyImmediate, kInitiallyDeferred };

enum class ReferentialAction : uint8_t { kNoAction, kRestrict, kCascade, kSetNull, kSetDefault };

}  // namespace threescore
