// Cuts the client's bytes into messages, and a message into fields.
//
//   message = type:byte length:int32 body     The length counts itself; integers are big-endian.
//
// The packets that open a connection have no type byte.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "protocol/stream.h"

namespace threescore::protocol {

// Reads a body from the front. Throws 08P01 where it ends too soon.
class Fields {
 public:
  explicit Fields(std::string_view body) : rest_(body) {}

  char Byte();
  uint16_t UInt16();
  int32_t Int32();
  std::string_view Bytes(size_t count);
  // Up to a zero byte, which it skips.
  std::string_view String();
  std::string_view rest() const { return rest_; }
  // Throws 08P01 if anything is left.
  void End() const;

 private:
  std::string_view rest_;
};

// Its buffer grows only as bytes arrive, never from the length that a message claims. What it
// returns lasts until its next call. A bad length is a fatal error.
class MessageReader {
 public:
  explicit MessageReader(Stream& stream);

  Fields OpeningPacket();

  // False if nothing more arrives within `limit`.
  bool Await(std::chrono::milliseconds limit) { return begin_ < end_ || stream_.Await(limit); }
  // Whether bytes have been read from the stream that are not yet taken.
  bool HasBuffered() const { return begin_ < end_; }
  // The session is between transactions. Unless the next message is here already, this tells the
  // stream and gives up a large buffer.
  void NoteIdle();
  // Skips what is unread of the current message, and returns the type of the next.
  char NextType();
  // The whole of the current message's body.
  Fields Body(size_t max_bytes);
  // As much of the body as has arrived, without gathering it; empty at its end.
  std::string_view NextPiece();

 private:
  int32_t ReadLength();
  std::string_view Take(size_t count);
  void ReadMore();

  Stream& stream_;
  std::vector<char> buffer_;
  size_t begin_ = 0, end_ = 0;  // The bytes of buffer_ that are not yet taken.
  size_t unread_body_bytes_ = 0;
};

}  // namespace threescore::protocol
