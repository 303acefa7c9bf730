#include "engine/functions/like_pattern.h"

#include <algorithm>
#include <cstring>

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

// Keeps only the needle that is rarest in the sample.
void LikePattern::ChooseNeedle(std::string_view sample, uint32_t* places) {
  std::vector<size_t> counts;
  counts.reserve(needles_.size());
  for (const std::string& needle : needles_) {
    counts.push_back(search_.list_candidates(sample, needle, places));
  }
  needles_ = {needles_[std::ranges::min_element(counts) - counts.begin()]};
}

// Searches the bytes of all rows at once, and verifies only the rows in which a needle may start.
void LikePattern::SearchBuffer(std::span<const std::string_view> texts, uint8_t* out) {
  const std::string_view buffer(texts.front().begin(), texts.back().end());
  const auto places = AllocateArray<uint32_t>(kPieceBytes + 1);
  if (needles_.size() > 1) ChooseNeedle(buffer.substr(0, kPieceBytes), places.get());
  const std::string& needle = needles_.front();
  std::memset(out, 0, texts.size());
  size_t next_row = 0;
  const char* verified_end = buffer.data();
  for (size_t start = 0; start < buffer.size(); start += kPieceBytes) {
    const std::string_view piece = buffer.substr(start, kPieceBytes + needle.size() - 1);
    const size_t count = search_.list_candidates(piece, needle, places.get());
    for (const uint32_t place : std::span(places.get(), count)) {
      const char* hit = piece.data() + place;
      if (hit < verified_end) continue;
      while (texts[next_row].end() <= hit) ++next_row;
      out[next_row] = MatchesSegments(texts[next_row]);
      verified_end = texts[next_row++].end();
    }
  }
}

void LikePattern::MatchAll(const Vector& texts, const uint8_t* nulls, uint8_t* out) {
  const std::span strings(texts.values<std::string_view>(), texts.size);
  if (texts.contiguous && !needles_.empty() && !strings.empty()) return SearchBuffer(strings, out);
  for (size_t i = 0; i < strings.size(); ++i) {
    out[i] = (nulls == nullptr || nulls[i] == 0) && Matches(strings[i]);
  }
}

}  // namespace threescore
