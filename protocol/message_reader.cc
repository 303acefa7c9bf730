#include "protocol/message_reader.h"

#include <endian.h>

#include <algorithm>
#include <cstring>

#include "protocol/error.h"

namespace threescore::protocol {
namespace {

constexpr size_t kFirstBufferBytes = 8 << 10;
// A client that keeps the buffer full, as in COPY, gets this much for each read.
constexpr size_t kBulkBufferBytes = 256 << 10;
constexpr int32_t kMaxOpeningPacketBytes = 10'000;
constexpr int32_t kLengthBytes = 4;

template <typename T>
T Load(std::string_view bytes) {
  T value;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

Error InvalidLength() { return Error::Fatal(kProtocolViolation, "invalid message length"); }

}  // namespace

char Fields::Byte() {
  if (rest_.empty()) throw Error(kProtocolViolation, "no data left in message");
  return Bytes(1).front();
}

uint16_t Fields::UInt16() { return be16toh(Load<uint16_t>(Bytes(2))); }

int32_t Fields::Int32() { return static_cast<int32_t>(be32toh(Load<uint32_t>(Bytes(4)))); }

std::string_view Fields::Bytes(size_t count) {
  if (count > rest_.size()) throw Error(kProtocolViolation, "insufficient data left in message");
  const std::string_view bytes = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return bytes;
}

std::string_view Fields::String() {
  const size_t length = rest_.find('\0');
  if (length == std::string_view::npos) {
    throw Error(kProtocolViolation, "invalid string in message");
  }
  return Bytes(length + 1).substr(0, length);
}

void Fields::End() const {
  if (!rest_.empty()) throw Error(kProtocolViolation, "invalid message format");
}

MessageReader::MessageReader(Stream& stream) : stream_(stream), buffer_(kFirstBufferBytes) {}

Fields MessageReader::OpeningPacket() {
  const int32_t length = ReadLength();
  if (length < 2 * kLengthBytes || length > kMaxOpeningPacketBytes) {
    throw Error::Fatal(kProtocolViolation, "invalid length of startup packet");
  }
  return Fields(Take(length - kLengthBytes));
}

void MessageReader::NoteIdle() {
  if (HasBuffered()) return;
  if (buffer_.size() > kFirstBufferBytes) {
    buffer_ = std::vector<char>(kFirstBufferBytes);
    begin_ = end_ = 0;
  }
  stream_.NoteIdle();
}

char MessageReader::NextType() {
  while (unread_body_bytes_ > 0) NextPiece();
  const char type = Take(1).front();
  const int32_t length = ReadLength();
  if (length < kLengthBytes) throw InvalidLength();
  unread_body_bytes_ = length - kLengthBytes;
  return type;
}

Fields MessageReader::Body(size_t max_bytes) {
  if (unread_body_bytes_ > max_bytes) throw InvalidLength();
  const Fields body(Take(unread_body_bytes_));
  unread_body_bytes_ = 0;
  return body;
}

std::string_view MessageReader::NextPiece() {
  if (unread_body_bytes_ > 0 && begin_ == end_) ReadMore();
  const std::string_view piece = Take(std::min(unread_body_bytes_, end_ - begin_));
  unread_body_bytes_ -= piece.size();
  return piece;
}

int32_t MessageReader::ReadLength() { return Fields(Take(kLengthBytes)).Int32(); }

std::string_view MessageReader::Take(size_t count) {
  while (end_ - begin_ < count) ReadMore();
  const std::string_view bytes(buffer_.data() + begin_, count);
  begin_ += count;
  return bytes;
}

void MessageReader::ReadMore() {
  const size_t held = end_ - begin_;
  const bool was_filled = end_ == buffer_.size();
  if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, held);
  begin_ = 0;
  end_ = held;
  if (held == buffer_.size() || (was_filled && buffer_.size() < kBulkBufferBytes)) {
    buffer_.resize(2 * buffer_.size());
  } else if (held == 0 && buffer_.size() > kBulkBufferBytes) {
    buffer_ = std::vector<char>(kBulkBufferBytes);
  }
  end_ += stream_.Read(std::span(buffer_).subspan(end_));
}

}  // namespace threescore::protocol
