#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "engine/movement/network.h"
#include "engine/vector/batch.h"

namespace threescore {

struct OpenMessage;
struct WorkTeam;

// A node's place in one work: compute nodes count from 0, and the control node comes after them.
using NodeId = uint32_t;
// For a Move, its number in the plan.
using ChannelId = uint32_t;

// Has a task that could not go on run again. Called at most once, from any thread.
using Waker = std::function<void()>;

// One node's end of the channels of one work. A channel keeps each sender's batches in order, and
// its receivers give credit as they read, so one that is behind holds back only that channel. A
// node's batches to itself are handed over as they are. No call waits. Thread safe.
class Transport {
 public:
  struct Delivery {
    enum class Status : uint8_t { kRows, kEnded, kWait };
    Status status;
    Batch batch;
  };
  enum class Room : uint8_t { kAvailable, kWait, kUnwanted };

  Transport(Network& network, uint64_t work, const WorkTeam& team, NodeKey self);
  ~Transport();

  NodeId self() const;
  size_t compute_nodes() const;
  bool Involves(NodeKey node) const;
  size_t channel_bytes() const;

  // Always takes the batch: senders bound the buffers by asking RoomFor between batches. Returns
  // the bytes that it gave to the network. With `last`, which saves End a message, the receivers
  // must all have been sent as many batches.
  size_t Send(ChannelId channel, std::span<const NodeId> receivers, const Batch& batch,
              bool last = false);
  // kWait, keeping `waker`, if one of the receivers is behind; kUnwanted if all have closed.
  Room RoomFor(ChannelId channel, std::span<const NodeId> receivers, const Waker& waker);
  void End(ChannelId channel, std::span<const NodeId> receivers);

  // A batch from any of the senders; kEnded once all have ended; else kWait, keeping `waker`.
  Delivery Receive(ChannelId channel, std::span<const NodeId> senders, const Waker& waker);
  // This node reads no more of the channel.
  void Close(ChannelId channel, std::span<const NodeId> senders);

  // Takes a message of one of the channels' kinds.
  void Deliver(NodeKey from, OpenMessage message);
  // No waker is called once this returns.
  void Shut();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace threescore
