#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <span>
#include <string_view>

namespace threescore::protocol {

// The client is gone, so there is nobody to tell.
struct Disconnected : std::exception {
  const char* what() const noexcept override { return "the client disconnected"; }
};

// The bytes to and from one client. Read and Write block, and throw Disconnected at the end.
class Stream {
 public:
  virtual ~Stream() = default;

  // Reads at least one byte. May throw a fatal Error to say why the server hangs up.
  virtual size_t Read(std::span<char> into) = 0;
  // False if, after `limit`, Read would still block.
  virtual bool Await(std::chrono::milliseconds limit) = 0;
  virtual void Write(std::string_view bytes) = 0;
  // The client has logged in, and may take its time from now on.
  virtual void LiftDeadline() = 0;
  // Until the next Read returns, the client has no transaction and no message under way.
  virtual void NoteIdle() = 0;
};

}  // namespace threescore::protocol
