#include "engine/types/json/json_writer.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/types/json/json_input.h"
#include "engine/types/numeric.h"

namespace threescore {
namespace {

constexpr size_t kMaxTextBytes = size_t{1} << 30;
constexpr size_t kMaxJsonbBytes = (size_t{1} << 28) - 1;

char Tag(JsonKind kind, size_t detail) {
  return static_cast<char>(detail << kJsonbKindBits | static_cast<size_t>(kind));
}

// Quicker than a call of append, for a few bytes.
void AppendShort(std::string_view bytes, std::string& out) {
  for (const char byte : bytes) out += byte;
}

// Whether numeric prints the number as it stands: no exponent, and no minus before a zero.
bool IsCanonical(std::string_view number) {
  constexpr size_t kSurelyInRange = 1000;
  const auto is_exponent = [](char c) { return c == 'e' || c == 'E'; };
  return number.size() <= kSurelyInRange && std::ranges::none_of(number, is_exponent) &&
         (number[0] != '-' || number.find_first_not_of("-0.") != std::string_view::npos);
}

bool HasTrailingZeros(Jsonb value, int depth) {
  if (value.kind() == JsonKind::kNumber)
    return WithoutTrailingZeros(value.text()).size() < value.text().size();
  if (!IsContainer(value.kind()) || value.bytes().find('.') == std::string_view::npos) return false;
  CheckJsonDepth(depth + 1);
  for (size_t i = 0; i < value.size(); ++i) {
    if (HasTrailingZeros(value.Value(i), depth + 1)) return true;
  }
  return false;
}

void CopyTrimmed(Jsonb value, JsonbBuilder& builder) {
  if (value.kind() == JsonKind::kNumber) return builder.Number(WithoutTrailingZeros(value.text()));
  if (!IsContainer(value.kind())) return builder.AddJsonb(value);
  builder.Begin(value.kind());
  value.ForEach([&](std::string_view key, Jsonb item) {
    if (value.kind() == JsonKind::kObject) builder.Key(key);
    CopyTrimmed(item, builder);
  });
  builder.End();
}

}  // namespace

std::string_view CanonicalBytes(Jsonb value, JsonbBuilder& scratch) {
  if (!HasTrailingZeros(value, 0)) return value.bytes();
  scratch.Clear();
  CopyTrimmed(value, scratch);
  return scratch.bytes();
}

std::string& JsonTextWriter::StartItem() {
  if (bytes_.size() > kMaxTextBytes) {
    throw SqlError(SqlState::kProgramLimitExceeded, "json value exceeds 1 GB");
  }
  if (std::exchange(needs_comma_, true)) AppendShort(open_.back().spacing.comma, bytes_);
  return bytes_;
}

void JsonTextWriter::Begin(JsonKind container, const JsonSpacing& spacing) {
  const bool is_array = container == JsonKind::kArray;
  AppendShort(spacing.padding, StartItem() += is_array ? '[' : '{');
  open_.push_back({is_array ? ']' : '}', spacing});
  needs_comma_ = false;
}

void JsonTextWriter::End() {
  AppendShort(open_.back().spacing.padding, bytes_);
  bytes_ += open_.back().closer;
  open_.pop_back();
  needs_comma_ = true;
}

void JsonTextWriter::Key(std::string_view key) {
  String(key);
  AppendShort(open_.back().spacing.colon, bytes_);
  needs_comma_ = false;
}

void JsonTextWriter::Clear() {
  bytes_.clear();
  open_.clear();
  needs_comma_ = false;
}

void JsonbBuilder::AddItem(std::string_view bytes) {
  if (bytes_.size() + bytes.size() + item_ends_.size() > kMaxJsonbBytes) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   "total size of jsonb value exceeds the maximum of {} bytes", kMaxJsonbBytes);
  }
  bytes_ += bytes;
  item_ends_.push_back(bytes_.size());
}

void JsonbBuilder::AddTagged(JsonKind kind, size_t detail, std::string_view payload) {
  bytes_ += Tag(kind, detail);
  AddItem(payload);
}

void JsonbBuilder::Number(std::string_view number) {
  if (IsCanonical(number)) return AddTagged(JsonKind::kNumber, 0, number);
  AddTagged(JsonKind::kNumber, 0, Numeric::Parse(number).ToString());
}

void JsonbBuilder::AddJson(std::string_view text) { ReadJsonb(text, *this); }

void JsonbBuilder::Begin(JsonKind container, const JsonSpacing& /*spacing*/) {
  open_.push_back({container, bytes_.size(), item_ends_.size()});
  CheckJsonDepth(static_cast<int>(open_.size()));
}

void JsonbBuilder::ListItems(const Open& container) {
  items_.clear();
  const char* start = bytes_.data() + container.first_byte;
  for (size_t i = container.first_item; i < item_ends_.size(); ++i) {
    start = items_.emplace_back(start, bytes_.data() + item_ends_[i]).end();
  }
  if (container.kind == JsonKind::kArray) return;
  members_.clear();
  for (size_t i = 0; i < items_.size(); i += 2) members_.push_back({items_[i], items_[i + 1], i});
  // Of equal keys the later comes first, and is the one that stays.
  std::ranges::sort(members_, [](const Member& a, const Member& b) {
    return a.key != b.key ? JsonbKeyPrecedes(a.key, b.key) : a.place > b.place;
  });
  members_.erase(std::ranges::unique(members_, {}, &Member::key).begin(), members_.end());
  items_.clear();
  for (const Member& member : members_) items_.push_back(member.key);
  for (const Member& member : members_) items_.push_back(member.value);
}

void JsonbBuilder::End() {
  const Open container = open_.back();
  open_.pop_back();
  ListItems(container);
  size_t payload = 0;
  for (const std::string_view item : items_) payload += item.size();
  const auto count =
      static_cast<uint32_t>(items_.size() / (container.kind == JsonKind::kObject ? 2 : 1));
  const size_t largest = std::max<size_t>(payload, count);
  const size_t width = largest <= UINT8_MAX ? 1 : largest <= UINT16_MAX ? 2 : 4;
  const size_t header = (1 + items_.size()) * width;
  // Each word is written whole, and its excess is overwritten by what follows.
  scratch_.resize(std::max(scratch_.size(), header + payload + sizeof count));
  char* out = scratch_.data();
  std::memcpy(out, &count, sizeof count);
  uint32_t end = 0;
  for (const std::string_view item : items_) {
    end += item.size();
    std::memcpy(out += width, &end, sizeof end);
  }
  out += width;
  for (const std::string_view item : items_) out = std::copy(item.begin(), item.end(), out);
  bytes_.resize(container.first_byte);
  item_ends_.resize(container.first_item);
  AddTagged(container.kind, width, {scratch_.data(), out});
}

void JsonbBuilder::Clear() {
  bytes_.clear();
  open_.clear();
  item_ends_.clear();
}

}  // namespace threescore
