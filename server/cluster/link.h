// Connections between nodes, and the thread that serves them.
//
// After the handshake of secure_socket.h, a link is one HTTP/1.1 exchange whose request and
// response both go on for ever, each message as one chunk. (A WebSocket would have one end mask
// every byte.) The two heads carry the versions.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/movement/network.h"

namespace threescore::server {

struct Endpoint {
  std::string host;  // A numeric IP address.
  uint16_t port = 0;

  std::string ToString() const;
  static auto Fields(auto& self) { return std::tie(self.host, self.port); }
};

// The addresses of a host name. It blocks, and throws if there are none.
std::vector<Endpoint> Resolve(const std::string& host, uint16_t port);

// Whom a message is for. Both kinds keep one order.
enum class Lane : uint8_t { kEngine, kPool };

class Link : public std::enable_shared_from_this<Link> {
 public:
  virtual ~Link() = default;

  // Any thread may call these two. Send writes what the socket takes at once, on the caller's
  // thread, and queues the rest without a copy; on a closed link it does nothing.
  virtual void Send(Lane lane, NodeMessage message) = 0;
  virtual size_t Backlog() const = 0;  // As in Network.

  // The rest is for the switchboard's thread. After Close the observer gets no call.
  virtual void Close() = 0;
  // Whether any bytes have arrived since the last call.
  virtual bool TakeHeard() = 0;
  virtual const std::string& local_host() const = 0;
  virtual const std::string& peer_host() const = 0;
  virtual bool encrypted() const = 0;

  std::optional<NodeKey> peer;  // For the observer to fill in.
};

// Called on the switchboard's thread, with no lock held. An exception from the first two closes the
// link.
class LinkObserver {
 public:
  virtual ~LinkObserver() = default;

  // Both ends have the secret and the same version.
  virtual void OnOpen(Link& link) = 0;
  virtual void OnMessage(Link& link, Lane lane, NodeMessage message) = 0;
  // Also if it never opened. `refused` means that trying again will not help.
  virtual void OnClosed(Link& link, const std::string& reason, bool refused) = 0;
};

// Thread safe. It must outlive all pointers to its links.
class Switchboard {
 public:
  // Starts the thread.
  Switchboard(const std::string& secret, std::string version);
  ~Switchboard();

  // Ends the thread, and with it all tasks and calls to observers. Not for the thread itself.
  void Stop();
  // Runs `task`, which must not throw, on the thread.
  void Post(std::function<void()> task, std::chrono::milliseconds delay = {});

  // A link that is made from now on closes if the other machine acknowledges nothing for this long.
  void SetPatience(std::chrono::milliseconds patience);
  // It takes messages at once, and sends them when it is open.
  std::shared_ptr<Link> Dial(const Endpoint& endpoint, LinkObserver& observer,
                             std::optional<NodeKey> peer = std::nullopt);
  // Returns the port, which is a free one for 0.
  uint16_t Listen(const Endpoint& endpoint, LinkObserver& observer);
  // Takes over a socket that was accepted elsewhere, and of which nothing has been read.
  void Adopt(int socket, LinkObserver& observer);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace threescore::server
