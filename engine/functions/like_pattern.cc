#include "engine/functions/like_pattern.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/types/utf8.h"

namespace threescore {
namespace {

constexpr char kAnyCharacter = '\0';
// A buffer is searched in pieces that stay in the cache while their rows are verified.
constexpr size_t kPieceBytes = 32 << 10;
constexpr size_t kMaxNeedles = 8;

}  // namespace

LikePattern::LikePattern(std::string_view pattern) : source_(pattern), segments_(1) {
  for (size_t i = 0; i < pattern.size(); ++i) {
    Segment& segment = segments_.back();
    if (pattern[i] == '%') {
      if (segments_.size() == 1 || !segment.bytes.empty()) segments_.emplace_back();
    } else if (pattern[i] == '\\' && i + 1 < pattern.size()) {
      segment.bytes += pattern[++i];
    } else if (pattern[i] == '_' || pattern[i] == '\\') {
      segment.bytes += kAnyCharacter;
      segment.has_wildcard = true;
      ends_in_escape_ = pattern[i] == '\\';
    } else {
      segment.bytes += pattern[i];
    }
  }
  if (ends_in_escape_) {
    segments_.emplace_back();
    return;
  }
  for (size_t i = 1; i + 1 < segments_.size(); ++i) {
    const std::string& bytes = segments_[i].bytes;
    for (size_t start = 0; start < bytes.size() && needles_.size() < kMaxNeedles;) {
      const size_t end = std::min(bytes.find(kAnyCharacter, start), bytes.size());
      if (end > start) needles_.push_back(bytes.substr(start, end - start));
      start = end + 1;
    }
  }
}

bool LikePattern::RemovePrefix(const Segment& segment, std::string_view& text) {
  for (const char byte : segment.bytes) {
    if (text.empty() || (byte != text.front() && byte != kAnyCharacter)) return false;
    text.remove_prefix(byte == kAnyCharacter ? std::min(CharacterBytes(text.front()), text.size())
                                             : 1);
  }
  return true;
}

bool LikePattern::RemoveSuffix(const Segment& segment, std::string_view& text) {
  for (auto byte = segment.bytes.rbegin(); byte != segment.bytes.rend(); ++byte) {
    if (text.empty() || (*byte != text.back() && *byte != kAnyCharacter)) return false;
    while (*byte == kAnyCharacter && text.size() > 1 && IsContinuationByte(text.back())) {
      text.remove_suffix(1);
    }
    text.remove_suffix(1);
  }
  return true;
}

// Removes the first match of a segment that is not empty, and all before it.
bool LikePattern::RemoveThrough(const Segment& segment, std::string_view& text) const {
  if (!segment.has_wildcard) {
    const size_t place = search_.find(text, segment.bytes);
    if (place == std::string_view::npos) return false;
    text.remove_prefix(place + segment.bytes.size());
    return true;
  }
  for (size_t start = 0; start + segment.bytes.size() <= text.size();
       start += CharacterBytes(text[start])) {
    if (std::string_view rest = text.substr(start); RemovePrefix(segment, rest)) {
      text = rest;
      return true;
    }
  }
  return false;
}

bool LikePattern::MatchesSegments(std::string_view text) const {
  if (!RemovePrefix(segments_.front(), text)) return false;
  if (segments_.size() == 1) return text.empty();
  if (!RemoveSuffix(segments_.back(), text)) return false;
  for (size_t i = 1; i + 1 < segments_.size(); ++i) {
    if (!RemoveThrough(segments_[i], text)) return false;
  }
  return true;
}

bool LikePattern::Matches(std::string_view text) const {
  const bool matches = MatchesSegments(text);
  if (matches && ends_in_escape_) {
    throw SqlError(SqlState::kInvalidEscapeSequence,
                   "LIKE pattern must not end with escape character");
  }
  return matches;
}

// Puts the needles that are rarest in the sample first.
void LikePattern::SortNeedles(std::string_view sample, uint32_t* places) {
  std::vector<std::pair<size_t, std::string>> counted;
  counted.reserve(needles_.size());
  for (const std::string& needle : needles_) {
    counted.emplace_back(search_.list_candidates(sample, needle, places), needle);
  }
  std::ranges::sort(counted);
  for (size_t i = 0; i < counted.size(); ++i) needles_[i] = counted[i].second;
  needles_sorted_ = true;
}

// Sets the rows that match, after sieving them by the needles from `first_needle` on.
void LikePattern::Verify(const std::string_view* texts, std::span<uint32_t> rows,
                         size_t first_needle, uint8_t* out) const {
  for (size_t i = first_needle; i < needles_.size(); ++i) {
    rows = rows.first(search_.sieve(texts, needles_[i], rows.data(), rows.size()));
  }
  for (const uint32_t row : rows) out[row] = MatchesSegments(texts[row]);
}

// Searches the bytes of all rows at once, and verifies only the rows in which a needle may start.
void LikePattern::SearchBuffer(std::span<const std::string_view> texts, uint8_t* out) {
  const std::string_view buffer(texts.front().begin(), texts.back().end());
  const auto hits = AllocateArray<uint32_t>(kPieceBytes + 1);
  if (!needles_sorted_) SortNeedles(buffer.substr(0, kPieceBytes), hits.get());
  const std::string& needle = needles_.front();
  uint32_t next_row = 0;
  const char* listed_end = buffer.data();
  for (size_t start = 0; start < buffer.size(); start += kPieceBytes) {
    const std::string_view piece = buffer.substr(start, kPieceBytes + needle.size() - 1);
    size_t rows = 0;  // Their numbers replace the places.
    for (const uint32_t place :
         std::span(hits.get(), search_.list_candidates(piece, needle, hits.get()))) {
      const char* hit = piece.data() + place;
      if (hit < listed_end) continue;
      while (texts[next_row].end() <= hit) ++next_row;
      listed_end = texts[next_row].end();
      hits.get()[rows++] = next_row++;
    }
    Verify(texts.data(), {hits.get(), rows}, 1, out);
  }
}

void LikePattern::MatchAll(const Vector& texts, const uint8_t* nulls, uint8_t* out) {
  const std::span strings(texts.values<std::string_view>(), texts.size);
  if (needles_.empty() || strings.empty()) {
    for (size_t i = 0; i < strings.size(); ++i) {
      out[i] = (nulls == nullptr || nulls[i] == 0) && Matches(strings[i]);
    }
    return;
  }
  std::memset(out, 0, strings.size());
  if (texts.contiguous) return SearchBuffer(strings, out);
  std::vector<uint32_t> rows(strings.size());
  std::iota(rows.begin(), rows.end(), 0);
  Verify(strings.data(), rows, 0, out);
}

}  // namespace threescore
