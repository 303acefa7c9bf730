#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/backend.h"
#include "protocol/error.h"
#include "protocol/stream.h"

namespace threescore::protocol {

inline constexpr int32_t kProtocolVersion = 3 << 16;

// The server's messages that have no body.
enum class Signal : char {
  kParseComplete = '1',
  kBindComplete = '2',
  kCloseComplete = '3',
  kCopyDone = 'c',
  kEmptyQueryResponse = 'I',
  kNoData = 'n',
  kPortalSuspended = 's',
};

enum class Authentication : int32_t { kOk = 0, kSasl = 10, kSaslContinue = 11, kSaslFinal = 12 };

// Encodes the server's messages. They are held until Flush, so that a small response is one write;
// a large one goes out in pieces, so that no more than a piece and one message is ever held.
class MessageWriter {
 public:
  explicit MessageWriter(Stream& stream) : stream_(stream) {}

  void AnswerEncryptionRequest(bool accepted);
  void NegotiateProtocolVersion(std::span<const std::string> unknown_options);
  void Authenticate(Authentication step, std::string_view data = {});
  void BackendKeyData(CancelKey key);
  void ParameterStatus(std::string_view name, std::string_view value);
  void NotificationResponse(const Notification& notification);
  void ReadyForQuery(char transaction_status);

  void Send(Signal signal);
  void ErrorResponse(const Error& error) { Report('E', error); }
  void NoticeResponse(const Error& notice) { Report('N', notice); }

  void ParameterDescription(std::span<const uint32_t> types);
  void RowDescription(std::span<const Column> columns);
  void DataRows(const Rows& rows);
  void CommandComplete(std::string_view tag);

  void CopyInResponse(std::span<const Column> columns) { CopyResponse('G', columns); }
  void CopyOutResponse(std::span<const Column> columns) { CopyResponse('H', columns); }
  // One message for each line.
  void CopyData(const Rows& lines);

  void Flush();
  // The same before a wait that may be long, for which it keeps no large buffer.
  void FlushAndShrink();

 private:
  void Report(char type, const Error& error);
  void CopyResponse(char type, std::span<const Column> columns);
  void Message(char type, std::string_view body);
  // Adds a message, and returns where its body is to be written.
  char* Frame(char type, size_t body_bytes);
  char* Extend(size_t bytes);

  Stream& stream_;
  std::vector<char> buffer_;
  size_t used_ = 0;
};

}  // namespace threescore::protocol
