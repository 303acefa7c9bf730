// What the server counts as it goes, for /metrics. Thread safe.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace threescore::server {

// One count for each value of an enum, which numbers them from 0.
template <typename Outcome, size_t kCount>
struct OutcomeCounts {
  void Add(Outcome outcome) { ++counts[static_cast<size_t>(outcome)]; }

  std::array<std::string_view, kCount> labels;
  std::array<std::atomic<uint64_t>, kCount> counts{};
};

enum class LoginOutcome : uint8_t { kOk, kWrongPassword, kFirewall, kNoTls, kTooMany, kOther };
enum class StatementOutcome : uint8_t { kOk, kCancelled, kError };

struct ServerCounters {
  // Upper bounds. One more bucket takes the rest.
  static constexpr std::array<int64_t, 13> kBucketMicroseconds = {
      250,     1'000,     2'500,     10'000,     25'000,     100'000,    250'000,
      500'000, 1'000'000, 2'500'000, 10'000'000, 60'000'000, 600'000'000};

  OutcomeCounts<LoginOutcome, 6> logins{
      {"ok", "wrong_password", "firewall", "no_tls", "too_many", "other"}};
  OutcomeCounts<StatementOutcome, 3> statements{{"ok", "cancelled", "error"}};
  std::array<std::atomic<uint64_t>, kBucketMicroseconds.size() + 1> statements_by_time{};
  std::atomic<uint64_t> statement_microseconds = 0;
};

}  // namespace threescore::server
