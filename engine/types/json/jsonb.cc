#include "engine/types/json/jsonb.h"

#include "engine/base/cancellation.h"
#include "engine/base/error.h"
#include "engine/types/big_endian.h"
#include "engine/types/decimal_key.h"

namespace threescore {
namespace {

using enum JsonKind;

void StartLine(int depth, std::string& out) {
  // Indenting multiplies the size.
  constexpr size_t kMaxBytes = size_t{1} << 30, kIndent = 4;
  if (out.size() > kMaxBytes) throw SqlError(SqlState::kProgramLimitExceeded, "string is too long");
  (out += '\n').append(kIndent * depth, ' ');
}

void Print(Jsonb value, bool indented, int depth, std::string& out) {
  const JsonKind kind = value.kind();
  if (kind == kString) return AppendJsonString(value.text(), out);
  if (!IsContainer(kind)) {
    out += kind == kNumber ? value.text()
           : kind == kNull ? "null"
           : value.truth() ? "true"
                           : "false";
    return;
  }
  CheckJsonDepth(depth + 1);
  out += kind == kArray ? '[' : '{';
  for (size_t i = 0; i < value.size(); ++i) {
    if (i > 0) out += indented ? "," : ", ";
    if (indented) StartLine(depth + 1, out);
    if (kind == kObject) {
      AppendJsonString(value.Key(i), out);
      out += ": ";
    }
    Print(value.Value(i), indented, depth + 1, out);
  }
  if (indented) StartLine(depth, out);
  out += kind == kArray ? ']' : '}';
}

// No string holds a zero byte.
void AppendKey(Jsonb value, int depth, std::string& key) {
  const JsonKind kind = value.kind();
  key += static_cast<char>(1 + static_cast<int>(kind));
  if (kind == kString) key.append(value.text()) += '\0';
  if (kind == kNumber) AppendDecimalKey(value.text(), key);
  if (kind == kBoolean) key += static_cast<char>(value.truth());
  if (!IsContainer(kind)) return;
  CheckJsonDepth(depth + 1);
  AppendBigEndian<uint32_t>(value.size(), key);
  value.ForEach([&](std::string_view name, Jsonb item) {
    if (kind == kObject) key.append(name) += '\0';
    AppendKey(item, depth + 1, key);
  });
}

bool Contains(Jsonb whole, Jsonb part, int depth, const Cancellation* cancellation);

bool SomeElementContains(Jsonb array, Jsonb part, int depth, const Cancellation* cancellation) {
  if (cancellation != nullptr) cancellation->Check();
  for (size_t i = 0; i < array.size(); ++i) {
    if (Contains(array.Value(i), part, depth, cancellation)) return true;
  }
  return false;
}

bool Contains(Jsonb whole, Jsonb part, int depth, const Cancellation* cancellation) {
  const JsonKind kind = part.kind();
  if (kind != whole.kind()) return false;
  if (kind == kNumber)
    return WithoutTrailingZeros(whole.text()) == WithoutTrailingZeros(part.text());
  if (!IsContainer(kind)) return whole.bytes() == part.bytes();
  CheckJsonDepth(++depth);
  for (size_t i = 0; i < part.size(); ++i) {
    if (kind == kArray) {
      if (!SomeElementContains(whole, part.Value(i), depth, cancellation)) return false;
    } else if (const std::optional<Jsonb> member = whole.Find(part.Key(i));
               !member || !Contains(*member, part.Value(i), depth, cancellation)) {
      return false;
    }
  }
  return true;
}

}  // namespace

template <typename Width>
std::optional<Jsonb> Jsonb::FindWith(std::string_view key) const {
  // Up to this many keys are quicker to pass than to halve, since most differ in length.
  constexpr size_t kFewKeys = 16;
  const auto word = [words = bytes_.data() + 1](size_t index) -> size_t {
    Width value = 0;
    std::memcpy(&value, words + index * sizeof value, sizeof value);
    return value;
  };
  const size_t count = word(0);
  const char* const items = bytes_.data() + 1 + (1 + 2 * count) * sizeof(Width);
  size_t low = 0, high = count;
  while (high - low > kFewKeys) {
    const size_t middle = (low + high) / 2;
    const std::string_view there(items + word(middle), items + word(middle + 1));
    (JsonbKeyPrecedes(key, there) ? high : low) = middle;
  }
  for (size_t start = low > 0 ? word(low) : 0; low < high; ++low) {
    const size_t end = word(low + 1);
    if (end - start == key.size() &&
        (key.empty() ||
         (items[start] == key[0] && std::memcmp(items + start, key.data(), key.size()) == 0))) {
      return Jsonb({items + word(count + low), items + word(count + low + 1)});
    }
    start = end;
  }
  return std::nullopt;
}

std::optional<Jsonb> Jsonb::Find(std::string_view key) const {
  if (kind() != kObject) return std::nullopt;
  if (detail() == 1) return FindWith<uint8_t>(key);
  return detail() == 2 ? FindWith<uint16_t>(key) : FindWith<uint32_t>(key);
}

std::optional<Jsonb> Jsonb::At(int64_t index) const {
  if (kind() != kArray) return std::nullopt;
  const size_t place = index < 0 ? size() + index : index;
  return place < size() ? std::optional(Value(place)) : std::nullopt;
}

std::string_view Jsonb::AsText(std::string& scratch) const {
  if (kind() == kString || kind() == kNumber) return text();
  scratch.clear();
  AppendJsonbText(*this, scratch);
  return scratch;
}

std::string_view WithoutTrailingZeros(std::string_view number) {
  if (number.back() != '0' || number.find('.') == std::string_view::npos) return number;
  number = number.substr(0, number.find_last_not_of('0') + 1);
  return number.substr(0, number.size() - (number.back() == '.' ? 1 : 0));
}

void AppendJsonbText(Jsonb value, std::string& out, JsonLayout layout) {
  Print(value, layout == JsonLayout::kIndented, 0, out);
}

void AppendJsonbKey(Jsonb value, std::string& key) {
  // In PostgreSQL an empty array at the top comes before even null.
  if (value.kind() == kArray && value.size() == 0) return key.push_back('\0');
  AppendKey(value, 0, key);
}

int CompareJsonb(Jsonb a, Jsonb b) {
  if (a.kind() != b.kind() || IsContainer(a.kind())) {
    std::string a_key, b_key;
    AppendJsonbKey(a, a_key);
    AppendJsonbKey(b, b_key);
    return a_key.compare(b_key);
  }
  if (a.kind() != kNumber) return a.bytes().compare(b.bytes());
  std::string_view x = WithoutTrailingZeros(a.text()), y = WithoutTrailingZeros(b.text());
  const bool negative = x[0] == '-';
  if (negative != (y[0] == '-')) return negative ? -1 : 1;
  if (negative) std::swap(x, y);
  const size_t x_whole = std::min(x.find('.'), x.size()), y_whole = std::min(y.find('.'), y.size());
  if (x_whole != y_whole) return x_whole < y_whole ? -1 : 1;
  return x.compare(y);
}

bool JsonbContains(Jsonb whole, Jsonb part, const Cancellation* cancellation) {
  // Only at the top does an array contain a scalar that is its element.
  if (whole.kind() == kArray && !IsContainer(part.kind()))
    return SomeElementContains(whole, part, 0, cancellation);
  return Contains(whole, part, 0, cancellation);
}

}  // namespace threescore
