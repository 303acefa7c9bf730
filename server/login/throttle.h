// Slows the guessing of passwords.
//
// After a wrong password, every verdict for that user from that origin waits, twice as long for
// each further failure, up to a limit. Right ones wait too, or a guesser would take silence for a
// no. Only a few may wait at once, so guessing in parallel gains little. Other users, and the same
// user from elsewhere, do not wait. Thread safe.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace threescore::server {

class LoginThrottle {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::milliseconds kFirstDelay{250}, kLongestDelay{2000};
  static constexpr std::chrono::minutes kMemory{5};  // Since the last failure.
  static constexpr size_t kMaxWaiting = 16;
  static constexpr size_t kMaxRecords = 4096;

  // Calls `wait` if the verdict is to be held back. Returns false, at once, if too many are held
  // already: then the client must not learn the verdict.
  bool Judge(std::string_view origin, std::string_view user, bool right,
             const std::function<void(std::chrono::milliseconds)>& wait,
             Clock::time_point now = Clock::now());

 private:
  using Key = std::pair<std::string, std::string>;
  struct Record {
    std::chrono::milliseconds delay{};
    Clock::time_point last_failure;
    size_t waiting = 0;
  };

  void MakeRoom();

  std::mutex mutex_;
  std::map<Key, Record> records_;
};

}  // namespace threescore::server
