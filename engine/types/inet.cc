#include "engine/types/inet.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "engine/base/error.h"
#include "engine/types/big_endian.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

// As the binary form numbers the families.
constexpr char kFamilyV4 = 2, kFamilyV6 = 3;
constexpr size_t kBinaryHeaderBytes = 4;

UInt128 ReadAddress(std::string_view bytes) {
  UInt128 address = 0;
  for (const uint8_t byte : bytes) address = address << 8 | byte;
  return address;
}

char* WriteAddress(UInt128 address, int width, char* out) {
  if (width == 32) return WriteBigEndian(static_cast<uint64_t>(address), 4, out);
  return WriteBigEndian(static_cast<uint64_t>(address), 8,
                        WriteBigEndian(static_cast<uint64_t>(address >> 64), 8, out));
}

// Requires that all of `text` is a number of at most `most`.
std::optional<int> ReadNumber(std::string_view text, unsigned most, int base = 10) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc() || end != text.end() || number > most) return std::nullopt;
  return number;
}

// The bytes that are written, which may be fewer than four. Only a cidr may be in hexadecimal.
std::optional<std::string> ReadOctets(TypeId type, std::string_view text) {
  const bool is_hex = type == TypeId::kCidr && (text.starts_with("0x") || text.starts_with("0X"));
  std::string octets;
  for (size_t start = is_hex ? 2 : 0; start < text.size() + (is_hex ? 0 : 1);) {
    const size_t end = std::min(is_hex ? start + 2 : text.find('.', start), text.size());
    const auto octet = ReadNumber(text.substr(start, end - start), 255, is_hex ? 16 : 10);
    if (!octet || octets.size() == 4) return std::nullopt;
    octets += static_cast<char>(is_hex && end - start == 1 ? *octet << 4 : *octet);
    start = is_hex ? end : end + 1;
  }
  return octets.empty() ? std::nullopt : std::optional(octets);
}

// What the old classes of networks imply, widened to cover the bytes that are written.
int ClassfulPrefix(std::string_view octets) {
  const uint8_t first = octets[0];
  const int of_class = first >= 240   ? 32
                       : first >= 224 ? 8
                       : first >= 192 ? 24
                       : first >= 128 ? 16
                                      : 8;
  const int prefix = std::max(of_class, static_cast<int>(octets.size()) * 8);
  return prefix == 8 && first == 224 ? 4 : prefix;
}

std::optional<Inet> ReadInet(TypeId type, std::string_view text) {
  const size_t slash = text.find('/');
  const std::string host(text.substr(0, slash));
  const int width = host.find(':') != std::string::npos ? 128 : 32;
  std::optional<int> prefix;
  if (slash != std::string_view::npos) {
    prefix = ReadNumber(text.substr(slash + 1), width);
    if (!prefix) return std::nullopt;
  }
  if (width == 128) {
    char bytes[16];
    if (inet_pton(AF_INET6, host.c_str(), bytes) != 1) return std::nullopt;
    return Inet{ReadAddress({bytes, sizeof bytes}), width, prefix.value_or(width)};
  }
  std::optional<std::string> octets = ReadOctets(type, host);
  if (!octets) return std::nullopt;
  if (!prefix) prefix = type == TypeId::kCidr ? ClassfulPrefix(*octets) : width;
  if (type == TypeId::kInet && *prefix / 8 > std::ssize(*octets)) return std::nullopt;
  octets->resize(4);
  return Inet{ReadAddress(*octets), width, *prefix};
}

std::string AbbreviateV6(const Inet& network) {
  if (network.prefix == 0) return "::";
  const int words = std::max((network.prefix + 15) / 16, 2);
  const auto word = [&](int i) { return static_cast<uint16_t>(network.address >> (112 - 16 * i)); };
  // PostgreSQL's choice of the zeros to leave out: a run that is not the longest so far goes on
  // counting at the next zero.
  int skip_start = 0, skip_length = 0, run_start = 0, run_length = 0;
  for (int i = 0; i <= words; ++i) {
    if (i < words && word(i) == 0) {
      if (run_length++ == 0) run_start = i;
    } else if (run_length > skip_length) {
      skip_start = run_start;
      skip_length = std::exchange(run_length, 0);
    }
  }
  if (skip_start == 0 && (skip_length == 6 || (skip_length == 5 && word(5) == 0xffff)) &&
      words == 8) {
    return network.Host();
  }
  std::string text;
  for (int i = 0; i < words; ++i) {
    if (i < skip_start || i >= skip_start + skip_length) {
      text += fmt::format("{}{:x}", text.empty() ? "" : ":", word(i));
      continue;
    }
    if (i == skip_start) text += ':';
    if (i == words - 1) text += ':';
  }
  return text;
}

}  // namespace

Inet Inet::FromHeld(std::string_view held) {
  if (held.empty()) return {};  // The slot of a NULL.
  const size_t size = held[0];
  return {ReadAddress(held.substr(size + 2)), static_cast<int>(size) * 8,
          static_cast<uint8_t>(held[size + 1])};
}

std::string Inet::ToHeld() const {
  std::string held(2 + width / 4, static_cast<char>(width / 8));
  char* const middle = WriteAddress(Network().address, width, &held[1]);
  *middle = static_cast<char>(prefix);
  WriteAddress(address, width, middle + 1);
  return held;
}

std::string Inet::Host() const {
  char bytes[16], text[INET6_ADDRSTRLEN];
  WriteAddress(address, width, bytes);
  if (width == 128) return inet_ntop(AF_INET6, bytes, text, sizeof text);
  char* end = text;
  for (const uint8_t byte : std::string_view(bytes, 4)) {
    end = std::to_chars(end, std::end(text), byte).ptr;
    *end++ = '.';
  }
  return {text, end - 1};
}

std::string Inet::ToString() const { return Host() + '/' + std::to_string(prefix); }

Inet ParseInet(TypeId type, std::string_view text) {
  const std::optional<Inet> inet = ReadInet(type, text);
  if (!inet) ThrowInvalidSyntax(type, text);
  if (type == TypeId::kCidr && inet->Network().address != inet->address) {
    throw SqlError(SqlState::kInvalidTextRepresentation, "invalid cidr value: \"{}\"", text)
        .Detail("Value has bits set to right of mask.");
  }
  return *inet;
}

Inet ParseBinaryInet(TypeId type, std::string_view bytes) {
  const auto require = [&](bool condition, std::string_view part) {
    if (condition) return;
    throw SqlError(SqlState::kInvalidBinaryRepresentation, "invalid {} in external \"{}\" value",
                   part, InfoOf(type).name);
  };
  require(bytes.size() >= kBinaryHeaderBytes, "length");
  require(bytes[0] == kFamilyV4 || bytes[0] == kFamilyV6, "address family");
  const Inet inet{ReadAddress(bytes.substr(kBinaryHeaderBytes)), bytes[0] == kFamilyV4 ? 32 : 128,
                  static_cast<uint8_t>(bytes[1])};
  require(bytes[3] * 8 == inet.width && bytes.size() == kBinaryHeaderBytes + bytes[3], "length");
  require(inet.prefix <= inet.width, "bits");
  require(type == TypeId::kInet || inet.Network().address == inet.address, "bits");
  return inet;
}

std::string InetText(TypeId type, const Inet& inet) {
  return type == TypeId::kInet && inet.prefix == inet.width ? inet.Host() : inet.ToString();
}

std::string InetBinary(TypeId type, const Inet& inet) {
  std::string bytes = {inet.width == 32 ? kFamilyV4 : kFamilyV6, static_cast<char>(inet.prefix),
                       static_cast<char>(type == TypeId::kCidr), static_cast<char>(inet.width / 8)};
  char address[16];
  return bytes.append(address, WriteAddress(inet.address, inet.width, address));
}

std::string AbbreviateCidr(const Inet& network) {
  std::string text = network.width == 32 ? network.Host() : AbbreviateV6(network);
  for (int bits = 24; network.width == 32 && bits >= std::max(network.prefix, 8); bits -= 8) {
    text.erase(text.rfind('.'));
  }
  return fmt::format("{}/{}", text, network.prefix);
}

}  // namespace threescore
