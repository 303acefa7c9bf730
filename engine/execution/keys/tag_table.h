#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace threescore {

// What a look-up gives for a key that is not there.
inline constexpr int32_t kMissingKey = -1;

// Mixes 32 bits one to one, so that keys of that size are equal exactly if their tags are.
constexpr uint32_t MixTag(uint32_t bits) {
  bits *= 0x9e3779b1;
  bits ^= bits >> 15;
  return bits * 0x85ebca6b;
}

// A hash table from 32-bit tags to the numbers of keys, which are kept elsewhere. Linear probing,
// at most half full. The tag's high bits choose the slot, so growing needs no key.
class TagTable {
 public:
  bool HasRoomFor(size_t entries) const { return entries * 2 < slots_.size(); }
  // Throws 54000 past about a billion entries.
  void Reserve(size_t entries);
  // Leaves no room, but keeps the memory.
  void Clear() { slots_.clear(); }
  size_t MemoryBytes() const { return slots_.capacity() * sizeof(uint64_t); }

  // The most that it takes on its way to so many entries.
  static size_t PeakBytesFor(size_t entries);

  // For each tag, the first entry that has it. Has no branch that depends on the data, so that the
  // cache misses of a batch overlap.
  void FindTags(const uint32_t* tags, size_t count, int32_t* ids) const;

  void Prefetch(uint32_t tag) const { __builtin_prefetch(&slots_[tag >> shift_]); }

  // The entry with this tag for which `same_key(id)` holds.
  int32_t Find(uint32_t tag, const auto& same_key) const {
    return IdOf(slots_[Locate(tag, same_key)]);
  }
  // The same, but enters `new_id` if there is none. Requires room.
  int32_t FindOrAdd(uint32_t tag, const auto& same_key, size_t new_id) {
    uint64_t& slot = slots_[Locate(tag, same_key)];
    if (slot == 0) slot = uint64_t{tag} << 32 | (new_id + 1);
    return IdOf(slot);
  }
  // The same, for threads that do nothing else with the table meanwhile.
  void AddShared(uint32_t tag, const auto& same_key, size_t new_id) {
    for (size_t index = tag >> shift_;; index = (index + 1) & (slots_.size() - 1)) {
      const std::atomic_ref slot(slots_[index]);
      uint64_t found = slot.load(std::memory_order_acquire);
      if (found == 0 && slot.compare_exchange_strong(found, uint64_t{tag} << 32 | (new_id + 1)))
        return;
      if (found >> 32 == tag && same_key(IdOf(found))) return;
    }
  }
  // For a key known to be new.
  void Add(uint32_t tag, size_t id) {
    FindOrAdd(tag, [](int32_t) { return false; }, id);
  }

 private:
  static int32_t IdOf(uint64_t slot) { return static_cast<int32_t>(slot) - 1; }

  size_t Locate(uint32_t tag, const auto& same_key) const {
    size_t index = tag >> shift_;
    while (slots_[index] != 0 && (slots_[index] >> 32 != tag || !same_key(IdOf(slots_[index])))) {
      index = (index + 1) & (slots_.size() - 1);
    }
    return index;
  }

  std::vector<uint64_t> slots_;  // The tag above id + 1; 0 is empty.
  int shift_ = 0;
};

}  // namespace threescore
