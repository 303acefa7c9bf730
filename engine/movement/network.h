// Messages between the nodes of a pool. The engine gives them their meaning; the server, or a pool
// within one process, carries them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace threescore {

// Names one life of a node. One that was given up and comes back gets a new key.
using NodeKey = uint64_t;
inline constexpr NodeKey kControlNodeKey = 0;

// Usually under 1 MB, but as large as the values in it.
using NodeMessage = std::shared_ptr<const std::string>;

// One node's way to the others. Messages from one node to another arrive whole and in order. If one
// cannot be delivered, no later one is, and the sender's handler is told that the link is lost.
// Thread safe. No call waits, and none calls the caller's own handler.
class Network {
 public:
  virtual ~Network() = default;

  // Always takes the message: the engine bounds what it has under way. Never to the node itself.
  virtual void Send(NodeKey to, NodeMessage message) = 0;
  // The bytes for that node that wait for the wire; the engine compresses while there are many.
  // 0 for a node on this machine.
  virtual size_t Backlog(NodeKey to) const = 0;
};

// What a Network delivers to, from any thread, but one call at a time for each peer. The calls are
// quick, do not throw, and may call Send, so the caller must hold no lock that Send takes.
class MessageHandler {
 public:
  virtual ~MessageHandler() = default;

  virtual void OnMessage(NodeKey from, NodeMessage message) = 0;
  // Fails all work that involves the peer, now or later. The control node must hear this of every
  // node that is given up, and the pool must give up one end of every lost link.
  virtual void OnLinkLost(NodeKey peer) = 0;
};

}  // namespace threescore
