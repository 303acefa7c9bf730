#include "protocol/message_writer.h"

#include <endian.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace threescore::protocol {
namespace {

constexpr size_t kPieceBytes = 64 << 10;
constexpr size_t kIdleBufferBytes = 16 << 10;
constexpr size_t kMaxBodyBytes = (1 << 30) - 1;
constexpr int32_t kNullLength = -1;

char* Put(char* at, const void* bytes, size_t count) {
  return std::copy_n(static_cast<const char*>(bytes), count, at);
}
char* PutInt16(char* at, uint16_t value) {
  value = htobe16(value);
  return Put(at, &value, sizeof value);
}
char* PutInt32(char* at, uint32_t value) {
  value = htobe32(value);
  return Put(at, &value, sizeof value);
}

// Builds the body of a message that is not sent once per row.
class Body {
 public:
  Body& Bytes(std::string_view bytes) {
    bytes_ += bytes;
    return *this;
  }
  Body& Byte(char byte) { return Bytes({&byte, 1}); }
  Body& Int16(uint16_t value) {
    char bytes[sizeof value];
    return Bytes({bytes, PutInt16(bytes, value)});
  }
  Body& Int32(uint32_t value) {
    char bytes[sizeof value];
    return Bytes({bytes, PutInt32(bytes, value)});
  }
  // A zero byte inside would let the rest pass for further fields, so the string ends there.
  Body& String(std::string_view text) { return Bytes(text.substr(0, text.find('\0'))).Byte('\0'); }

  std::string_view bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

bool IsNull(const Rows::Values& column, size_t row) {
  return column.nulls != nullptr && column.nulls[row] != 0;
}

}  // namespace

void MessageWriter::AnswerEncryptionRequest(bool accepted) { *Extend(1) = accepted ? 'S' : 'N'; }

void MessageWriter::NegotiateProtocolVersion(std::span<const std::string> unknown_options) {
  Body body;
  body.Int32(kProtocolVersion).Int32(unknown_options.size());
  for (const std::string& option : unknown_options) body.String(option);
  Message('v', body.bytes());
}

void MessageWriter::Authenticate(Authentication step, std::string_view data) {
  Message('R', Body().Int32(static_cast<int32_t>(step)).Bytes(data).bytes());
}

void MessageWriter::BackendKeyData(CancelKey key) {
  Message('K', Body().Int32(key.id).Int32(key.secret).bytes());
}

void MessageWriter::ParameterStatus(std::string_view name, std::string_view value) {
  Message('S', Body().String(name).String(value).bytes());
}

void MessageWriter::NotificationResponse(const Notification& notification) {
  const auto& [sender, channel, payload] = notification;
  Message('A', Body().Int32(sender).String(channel).String(payload).bytes());
}

void MessageWriter::ReadyForQuery(char transaction_status) { *Frame('Z', 1) = transaction_status; }

void MessageWriter::Send(Signal signal) { Frame(static_cast<char>(signal), 0); }

void MessageWriter::Report(char type, const Error& error) {
  const std::string position = error.position > 0 ? std::to_string(error.position) : "";
  const std::pair<char, std::string_view> fields[] = {
      {'S', error.severity},   {'V', error.severity}, {'C', error.code},   {'M', error.message},
      {'D', error.detail},     {'H', error.hint},     {'P', position},     {'W', error.context},
      {'s', error.schema},     {'t', error.table},    {'c', error.column}, {'d', error.data_type},
      {'n', error.constraint}, {'R', error.routine},
  };
  Body body;
  for (const auto& [code, text] : fields) {
    if (!text.empty()) body.Byte(code).String(text.substr(0, kMaxBodyBytes / std::size(fields)));
  }
  Message(type, body.Byte('\0').bytes());
}

void MessageWriter::ParameterDescription(std::span<const uint32_t> types) {
  Body body;
  body.Int16(types.size());
  for (const uint32_t type : types) body.Int32(type);
  Message('t', body.bytes());
}

void MessageWriter::RowDescription(std::span<const Column> columns) {
  Body body;
  body.Int16(columns.size());
  for (const Column& column : columns) {
    body.String(column.name).Int32(column.table).Int16(column.table_column);
    body.Int32(column.type).Int16(column.type_length).Int32(column.typmod).Int16(column.binary);
  }
  Message('T', body.bytes());
}

void MessageWriter::DataRows(const Rows& rows) {
  const std::span<const Rows::Values> columns = rows.columns;
  for (size_t row = 0; row < rows.count; ++row) {
    size_t body_bytes = sizeof(int16_t) + sizeof(int32_t) * columns.size();
    for (const Rows::Values& column : columns) {
      if (!IsNull(column, row)) body_bytes += column.bytes[row].size();
    }
    char* at = PutInt16(Frame('D', body_bytes), columns.size());
    for (const Rows::Values& column : columns) {
      if (IsNull(column, row)) {
        at = PutInt32(at, kNullLength);
      } else {
        const std::string_view value = column.bytes[row];
        at = Put(PutInt32(at, value.size()), value.data(), value.size());
      }
    }
  }
}

void MessageWriter::CommandComplete(std::string_view tag) {
  Message('C', Body().String(tag).bytes());
}

void MessageWriter::CopyResponse(char type, std::span<const Column> columns) {
  Body body;
  body.Byte(std::ranges::any_of(columns, &Column::binary) ? 1 : 0).Int16(columns.size());
  for (const Column& column : columns) body.Int16(column.binary);
  Message(type, body.bytes());
}

void MessageWriter::CopyData(const Rows& lines) {
  for (const std::string_view line : std::span(lines.columns.front().bytes, lines.count)) {
    Message('d', line);
  }
}

void MessageWriter::Flush() {
  if (used_ > 0) stream_.Write({buffer_.data(), std::exchange(used_, 0)});
  if (buffer_.size() > 4 * kPieceBytes) buffer_ = std::vector<char>();
}

void MessageWriter::FlushAndShrink() {
  Flush();
  if (buffer_.size() > kIdleBufferBytes) buffer_ = std::vector<char>();
}

void MessageWriter::Message(char type, std::string_view body) {
  Put(Frame(type, body.size()), body.data(), body.size());
}

char* MessageWriter::Frame(char type, size_t body_bytes) {
  if (body_bytes > kMaxBodyBytes) {
    throw Error(kProgramLimitExceeded, "row is too big to send", "A message holds at most 1 GB.");
  }
  const size_t length = sizeof(int32_t) + body_bytes;
  char* at = Extend(1 + length);
  *at = type;
  return PutInt32(at + 1, length);
}

char* MessageWriter::Extend(size_t bytes) {
  if (used_ >= kPieceBytes) Flush();
  if (used_ + bytes > buffer_.size()) buffer_.resize(std::max(used_ + bytes, 2 * used_));
  used_ += bytes;
  return buffer_.data() + used_ - bytes;
}

}  // namespace threescore::protocol
