#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace threescore {

// Compute nodes count from 0, and the control node comes after them.
using NodeId = uint32_t;
// The number of a Move in its plan.
using MoveId = uint32_t;

// Has a task that could not go on run again. Called at most once, from any thread.
using Waker = std::function<void()>;

// One node's end of the channels of one query. There is a channel for each move, sender and
// receiver; it keeps its messages in order. No call waits. Thread safe.
class Transport {
 public:
  struct Delivery {
    enum class Status : uint8_t { kMessage, kEnded, kWait };
    Status status;
    std::shared_ptr<const std::string> message;
  };
  enum class Room : uint8_t { kAvailable, kWait, kUnwanted };

  virtual ~Transport() = default;

  // Always takes the message: senders bound the buffers by asking RoomFor between batches.
  virtual void Send(MoveId move, NodeId to, std::shared_ptr<const std::string> message) = 0;
  // kWait, keeping `waker`, if one of the receivers is behind; kUnwanted if all have closed.
  virtual Room RoomFor(MoveId move, const std::vector<NodeId>& receivers, const Waker& waker) = 0;
  virtual void End(MoveId move, NodeId to) = 0;

  // A message from any of the senders; kEnded once all have ended; else kWait, keeping `waker`.
  virtual Delivery Receive(MoveId move, const std::vector<NodeId>& senders, const Waker& waker) = 0;
  // This node reads no more of the move. What is sent to it is dropped.
  virtual void Close(MoveId move) = 0;
};

// The ends, by node, of channels between nodes in this process. A channel is behind once it holds
// `buffer_bytes`.
std::vector<std::unique_ptr<Transport>> ConnectInProcess(size_t nodes, size_t buffer_bytes);

}  // namespace threescore
