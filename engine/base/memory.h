#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace threescore {

// Counts the bytes that a node, or a statement below it, holds. State that grows with the data is
// charged; batches in flight are not, since their number is bounded. Thread safe.
class MemoryAccount {
 public:
  // A node's account.
  explicit MemoryAccount(size_t limit_bytes) : limit_bytes_(limit_bytes) {}
  // A statement's account. `parent` must outlive it.
  explicit MemoryAccount(MemoryAccount* parent) : parent_(parent) {}

  // `reclaim(bytes)` is asked to release that much before a charge is refused: this is how the
  // column cache gives way to queries. Set it before the account is shared.
  void SetReclaimer(std::function<void(size_t)> reclaim) { reclaim_ = std::move(reclaim); }

  // For a node's account. What is charged already stays, as far as it cannot be reclaimed.
  void SetLimit(size_t limit_bytes);

  // Throws 53200, charging nothing, if the limit would be passed.
  void Charge(size_t bytes);
  // Like Charge, but reclaims nothing and returns false instead of throwing.
  bool TryCharge(size_t bytes);
  void Release(size_t bytes);

  size_t used_bytes() const { return used_bytes_.load(); }
  size_t limit_bytes() const {
    return parent_ != nullptr ? parent_->limit_bytes() : limit_bytes_.load();
  }

 private:
  MemoryAccount* parent_ = nullptr;
  std::atomic<size_t> limit_bytes_ = SIZE_MAX;
  std::atomic<size_t> used_bytes_ = 0;
  std::function<void(size_t)> reclaim_;
};

// One structure's share of an account, given back on destruction. Not thread safe.
class MemoryReservation {
 public:
  explicit MemoryReservation(MemoryAccount& account) : account_(account) {}
  MemoryReservation(const MemoryReservation&) = delete;
  MemoryReservation& operator=(const MemoryReservation&) = delete;
  ~MemoryReservation() { account_.Release(bytes_); }

  void Resize(size_t bytes);
  void Grow(size_t bytes) { Resize(bytes_ + bytes); }
  size_t bytes() const { return bytes_; }

 private:
  MemoryAccount& account_;
  size_t bytes_ = 0;
};

// SIMD loops may read and write this far past the end of a buffer.
inline constexpr size_t kBufferSlackBytes = 128;

// Uninitialised memory, aligned to a cache line, with kBufferSlackBytes to spare.
std::shared_ptr<void> AllocateBuffer(size_t bytes);

template <typename T>
std::shared_ptr<T> AllocateArray(size_t count) {
  return std::static_pointer_cast<T>(AllocateBuffer(count * sizeof(T)));
}

}  // namespace threescore
