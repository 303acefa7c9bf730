#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>

namespace threescore {

struct Environment;
struct ScalarFunction;

// The numbers that a session draws after setseed(), which are PostgreSQL's. Thread safe.
class SeededRandom {
 public:
  void Seed(uint64_t seed);
  // Fills `out` with numbers in [0, 1). False if there has been no seed.
  bool Draw(std::span<double> out);

 private:
  std::mutex mutex_;
  std::optional<std::array<uint64_t, 2>> state_;
};

// For random() in a session that has a seed, the variant that runs where the session is. Otherwise
// `function` itself.
const ScalarFunction& FollowingSeed(const ScalarFunction& function, const Environment& environment);

}  // namespace threescore
