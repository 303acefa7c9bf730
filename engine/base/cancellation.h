#pragma once

#include <atomic>
#include <cstdint>

namespace threescore {

// A flag that any thread may raise and that every long loop of a statement polls.
class Cancellation {
 public:
  enum class Reason : uint8_t { kNone, kUserRequest, kShutdown };

  void Cancel(Reason reason = Reason::kUserRequest) { reason_.store(reason); }
  // Forgets a user's request, before the next statement. A shutdown stays.
  void Reset() {
    Reason expected = Reason::kUserRequest;
    reason_.compare_exchange_strong(expected, Reason::kNone);
  }
  bool cancelled() const { return reason_.load(std::memory_order_relaxed) != Reason::kNone; }
  // Throws 57014 or 57P01 once cancelled.
  void Check() const {
    if (cancelled()) Throw();
  }

 private:
  [[noreturn]] void Throw() const;

  std::atomic<Reason> reason_ = Reason::kNone;
};

}  // namespace threescore
