#pragma once

#include <string>

#include "tests/server/program.h"
#include "tests/support/messages.h"

namespace threescore {

// A socket to a server, for what libpqxx cannot send. It throws rather than wait forever.
class RawClient {
 public:
  enum class Login : bool { kNone, kTrusted };

  explicit RawClient(const Server& server = SharedServer(), Login login = Login::kTrusted);
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;
  ~RawClient();

  void Send(const std::string& bytes) const;
  // Up to a message of the type `last`, or until the server hangs up.
  messages::Replies Receive(char last = 'Z');
  messages::Replies Exchange(const std::string& bytes, char last = 'Z');
  // Whether bytes arrive within a moment.
  bool HasReply() const;

  // The first value that `sql` returns, or else its error, such as "ERROR 42601".
  std::string Ask(const std::string& sql);

  const messages::Replies& greeting() const { return greeting_; }

 private:
  int socket_;
  std::string received_;
  messages::Replies greeting_;
};

}  // namespace threescore
