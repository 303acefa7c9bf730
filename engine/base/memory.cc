#include "engine/base/memory.h"

#include "engine/base/error.h"

namespace threescore {

void MemoryAccount::SetLimit(size_t limit_bytes) {
  limit_bytes_ = limit_bytes;
  if (const size_t used = used_bytes(); reclaim_ && used > limit_bytes)
    reclaim_(used - limit_bytes);
}

bool MemoryAccount::TryCharge(size_t bytes) {
  if (parent_ != nullptr && !parent_->TryCharge(bytes)) return false;
  if (used_bytes_.fetch_add(bytes) + bytes <= limit_bytes()) return true;
  used_bytes_ -= bytes;
  return false;
}

void MemoryAccount::Charge(size_t bytes) {
  if (parent_ != nullptr) {
    parent_->Charge(bytes);
    used_bytes_ += bytes;
    return;
  }
  // Another thread may take what was reclaimed, so ask more than once.
  constexpr int kReclaimRounds = 4;
  for (int round = 0; !TryCharge(bytes); ++round) {
    if (!reclaim_ || round == kReclaimRounds) {
      throw SqlError(SqlState::kOutOfMemory, "out of memory")
          .Detail("Failed on a request of {} bytes, with {} of {} in use.", bytes, used_bytes(),
                  limit_bytes_)
          .Hint("Raise --memory-limit, or select fewer rows or columns.");
    }
    reclaim_(bytes);
  }
}

void MemoryAccount::Release(size_t bytes) {
  used_bytes_ -= bytes;
  if (parent_ != nullptr) parent_->Release(bytes);
}

void MemoryReservation::Resize(size_t bytes) {
  if (bytes > bytes_) account_.Charge(bytes - bytes_);
  if (bytes < bytes_) account_.Release(bytes_ - bytes);
  bytes_ = bytes;
}

std::shared_ptr<void> AllocateBuffer(size_t bytes) {
  constexpr size_t kAlignment = 64;
  size_t space = bytes + kBufferSlackBytes + kAlignment;
  auto owner = std::make_shared_for_overwrite<std::byte[]>(space);
  void* start = owner.get();
  std::align(kAlignment, bytes + kBufferSlackBytes, start, space);
  return {std::move(owner), start};
}

}  // namespace threescore
