// The client's side of the protocol as plain bytes, for tests that must control each one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace threescore::messages {

inline std::string Int16(uint16_t value) {
  return {static_cast<char>(value >> 8), static_cast<char>(value)};
}
inline std::string Int32(uint32_t value) { return Int16(value >> 16) + Int16(value); }
inline std::string String(std::string_view text) { return std::string(text) + '\0'; }

inline std::string Packet(const std::string& body) { return Int32(4 + body.size()) + body; }
inline std::string Message(char type, const std::string& body = "") { return type + Packet(body); }

inline std::string Startup(const std::vector<std::string>& names_and_values = {"user", "postgres"},
                           uint32_t version = 3 << 16) {
  std::string body = Int32(version);
  for (const std::string& word : names_and_values) body += String(word);
  return Packet(body + '\0');
}
inline std::string SslRequest() { return Packet(Int32(80877103)); }
inline std::string GssEncryptionRequest() { return Packet(Int32(80877104)); }
// `key` is the body of BackendKeyData.
inline std::string CancelRequest(const std::string& key) { return Packet(Int32(80877102) + key); }

inline std::string Query(std::string_view sql) { return Message('Q', String(sql)); }
inline std::string Parse(std::string_view name, std::string_view sql,
                         const std::vector<uint32_t>& types = {}) {
  std::string body = String(name) + String(sql) + Int16(types.size());
  for (const uint32_t type : types) body += Int32(type);
  return Message('P', body);
}
inline std::string Formats(const std::vector<int>& codes) {
  std::string bytes = Int16(codes.size());
  for (const int code : codes) bytes += Int16(code);
  return bytes;
}

using Values = std::vector<std::optional<std::string>>;

inline std::string Bind(std::string_view portal, std::string_view statement,
                        const Values& parameters = {},
                        const std::vector<int>& parameter_formats = {},
                        const std::vector<int>& result_formats = {}) {
  std::string body = String(portal) + String(statement) + Formats(parameter_formats);
  body += Int16(parameters.size());
  for (const auto& value : parameters) body += value ? Int32(value->size()) + *value : Int32(-1);
  return Message('B', body + Formats(result_formats));
}
// `kind` is 'S' for a statement or 'P' for a portal.
inline std::string Describe(char kind, std::string_view name) {
  return Message('D', kind + String(name));
}
inline std::string Close(char kind, std::string_view name) {
  return Message('C', kind + String(name));
}
inline std::string Execute(std::string_view portal, int max_rows = 0) {
  return Message('E', String(portal) + Int32(max_rows));
}
inline std::string Flush() { return Message('H'); }
inline std::string Sync() { return Message('S'); }
inline std::string CopyData(const std::string& data) { return Message('d', data); }
inline std::string CopyDone() { return Message('c'); }
inline std::string CopyFail(std::string_view why) { return Message('f', String(why)); }

inline int32_t ReadInt32(std::string_view bytes) {
  uint32_t value = 0;
  for (const char byte : bytes.substr(0, 4)) value = value << 8 | static_cast<uint8_t>(byte);
  return static_cast<int32_t>(value);
}

// Messages from the server.
struct Replies {
  // Moves the first message of `bytes` here. False if it has not all arrived.
  bool Take(std::string& bytes) {
    if (bytes.size() < 5) return false;
    const size_t size = 1 + ReadInt32(bytes.substr(1, 4));
    if (bytes.size() < size) return false;
    types += bytes.front();
    bodies.push_back(bytes.substr(5, size - 5));
    bytes.erase(0, size);
    return true;
  }

  std::vector<std::string> BodiesOf(char type) const {
    std::vector<std::string> found;
    for (size_t i = 0; i < types.size(); ++i) {
      if (types[i] == type) found.push_back(bodies[i]);
    }
    return found;
  }

  // Of the first ErrorResponse; empty if there is none.
  std::string ErrorField(char code) const {
    const std::vector<std::string> errors = BodiesOf('E');
    if (errors.empty()) return "";
    const size_t at = ('\0' + errors.front()).find(std::string{'\0', code});
    return at == std::string::npos ? "" : &errors.front()[at + 1];
  }
  // Such as "FATAL 08P01".
  std::string Error() const { return ErrorField('S') + " " + ErrorField('C'); }

  std::vector<Values> Rows() const {
    std::vector<Values> rows;
    for (const std::string& body : BodiesOf('D')) {
      Values& row = rows.emplace_back();
      for (size_t at = 2; at < body.size(); at += 4 + (row.back() ? row.back()->size() : 0)) {
        const int32_t length = ReadInt32(body.substr(at, 4));
        row.push_back(length < 0 ? std::nullopt : std::optional(body.substr(at + 4, length)));
      }
    }
    return rows;
  }

  std::string types;  // One character for each message.
  std::vector<std::string> bodies;
};

}  // namespace threescore::messages
