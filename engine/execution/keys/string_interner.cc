#include "engine/execution/keys/string_interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace threescore {
namespace {

constexpr size_t kPrefetchDistance = 16;

// Even a short string often lies across two cache lines.
void Prefetch(std::string_view string) {
  __builtin_prefetch(string.data());
  __builtin_prefetch(string.data() + string.size());
}

std::vector<uint32_t> TagsOf(std::span<const std::string_view> strings) {
  std::vector<uint32_t> tags(strings.size());
  for (size_t i = 0; i < strings.size(); ++i) {
    // Strings that a join or filter picked lie far apart.
    Prefetch(strings[std::min(i + kPrefetchDistance, strings.size() - 1)]);
    tags[i] = static_cast<uint32_t>(XXH3_64bits(strings[i].data(), strings[i].size()));
  }
  return tags;
}

}  // namespace

void StringInterner::FindTagged(std::span<const std::string_view> strings, const uint32_t* tags,
                                int32_t* ids) const {
  if (strings_.empty()) {
    std::fill_n(ids, strings.size(), kMissingKey);
    return;
  }
  table_.FindTags(tags, strings.size(), ids);
  const auto known = [&](size_t i) -> const std::string_view& {
    return strings_[std::max(ids[std::min(i, strings.size() - 1)], 0)];
  };
  for (size_t i = 0; i < strings.size(); ++i) {
    __builtin_prefetch(&known(i + 2 * kPrefetchDistance));
    Prefetch(known(i + kPrefetchDistance));
    const auto same = [&](int32_t id) { return strings_[id] == strings[i]; };
    if (ids[i] != kMissingKey && !same(ids[i])) ids[i] = table_.Find(tags[i], same);
  }
}

void StringInterner::Find(std::span<const std::string_view> strings, int32_t* ids) const {
  FindTagged(strings, TagsOf(strings).data(), ids);
}

void StringInterner::Add(std::span<const std::string_view> strings, int32_t* ids) {
  const std::vector<uint32_t> tags = TagsOf(strings);
  FindTagged(strings, tags.data(), ids);
  const size_t missing = std::count(ids, ids + strings.size(), kMissingKey);
  if (missing == 0) return;
  table_.Reserve(std::max(size() + missing, expected_));
  std::vector<uint32_t> rows(missing + 1);
  for (size_t i = 0, listed = 0; i < strings.size(); ++i) {
    rows[listed] = i;
    listed += ids[i] == kMissingKey;
  }
  for (size_t place = 0; place < missing; ++place) {
    const size_t i = rows[place], later = rows[std::min(place + kPrefetchDistance, missing)];
    Prefetch(strings[later]);
    table_.Prefetch(tags[later]);
    const std::string_view string = strings[i];
    ids[i] = table_.FindOrAdd(tags[i], [&](int32_t id) { return strings_[id] == string; }, size());
    if (static_cast<size_t>(ids[i]) < size()) continue;
    char* copy = static_cast<char*>(arena_.allocate(string.size() + 1, 1));
    string.copy(copy, string.size());
    strings_.emplace_back(copy, string.size());
    arena_bytes_ += string.size() + 1;
  }
}

size_t StringInterner::MemoryBytes() const {
  return table_.MemoryBytes() + strings_.capacity() * sizeof(std::string_view) + arena_bytes_;
}

size_t StringInterner::PeakBytes(size_t more) const {
  const size_t count = size() + more;
  return std::max(MemoryBytes(), TagTable::PeakBytesFor(count) +
                                     3 * count * sizeof(std::string_view) + arena_bytes_ * 3 / 2);
}

void StringInterner::Clear() {
  expected_ = size();
  table_.Clear();
  strings_.clear();
  arena_.release();
  arena_bytes_ = 0;
}

}  // namespace threescore
