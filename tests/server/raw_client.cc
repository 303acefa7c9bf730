#include "tests/server/raw_client.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace threescore {
namespace {

constexpr int kMomentMilliseconds = 20;
constexpr int kPatienceMilliseconds = 120'000;

bool Readable(int socket, int milliseconds) {
  pollfd entry{.fd = socket, .events = POLLIN};
  return poll(&entry, 1, milliseconds) == 1;
}

}  // namespace

RawClient::RawClient(const Server& server, Login login)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address{AF_INET, htons(server.port()), {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::runtime_error("could not connect to the server:\n" + server.Log());
  }
  if (login == Login::kTrusted) greeting_ = Exchange(messages::Startup());
}

RawClient::~RawClient() { close(socket_); }

void RawClient::Send(const std::string& bytes) const {
  if (send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) {
    throw std::runtime_error("could not send to the server");
  }
}

messages::Replies RawClient::Receive(char last) {
  messages::Replies replies;
  while (!replies.types.ends_with(last)) {
    if (replies.Take(received_)) continue;
    if (!Readable(socket_, kPatienceMilliseconds)) {
      throw std::runtime_error("the server fell silent after: " + replies.types);
    }
    char bytes[4096];
    const ssize_t count = recv(socket_, bytes, sizeof bytes, 0);
    if (count <= 0) break;
    received_.append(bytes, count);
  }
  return replies;
}

messages::Replies RawClient::Exchange(const std::string& bytes, char last) {
  Send(bytes);
  return Receive(last);
}

bool RawClient::HasReply() const {
  return !received_.empty() || Readable(socket_, kMomentMilliseconds);
}

std::string RawClient::Ask(const std::string& sql) {
  const messages::Replies replies = Exchange(messages::Query(sql));
  if (!replies.BodiesOf('E').empty()) return replies.Error();
  return replies.Rows().at(0).at(0).value_or("NULL");
}

}  // namespace threescore
