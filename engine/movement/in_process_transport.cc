#include <deque>
#include <map>
#include <mutex>

#include "engine/movement/transport.h"

namespace threescore {
namespace {

struct Channel {
  std::deque<std::shared_ptr<const std::string>> messages;
  size_t bytes = 0;
  bool ended = false;
  std::vector<Waker> waiting_senders;
};

// The channels of one move to one node.
struct Inbox {
  std::map<NodeId, Channel> channels;
  bool closed = false;
  size_t turn = 0;
  std::vector<Waker> waiting_receivers;
};

struct Network {
  size_t buffer_bytes = 0;
  std::mutex mutex;
  std::map<std::pair<MoveId, NodeId>, Inbox> inboxes;
};

void WakeAll(std::vector<Waker>& waiting) {
  for (const Waker& wake : waiting) wake();
  waiting.clear();
}

class InProcessTransport final : public Transport {
 public:
  InProcessTransport(std::shared_ptr<Network> network, NodeId node)
      : network_(std::move(network)), node_(node) {}

  void Send(MoveId move, NodeId to, std::shared_ptr<const std::string> message) override {
    const std::scoped_lock lock(network_->mutex);
    Inbox& inbox = network_->inboxes[{move, to}];
    if (inbox.closed) return;
    Channel& channel = inbox.channels[node_];
    channel.bytes += message->size();
    channel.messages.push_back(std::move(message));
    WakeAll(inbox.waiting_receivers);
  }

  Room RoomFor(MoveId move, const std::vector<NodeId>& receivers, const Waker& waker) override {
    const std::scoped_lock lock(network_->mutex);
    Room room = Room::kUnwanted;
    for (const NodeId receiver : receivers) {
      Inbox& inbox = network_->inboxes[{move, receiver}];
      if (inbox.closed) continue;
      Channel& channel = inbox.channels[node_];
      if (Behind(channel)) {
        channel.waiting_senders.push_back(waker);
        return Room::kWait;
      }
      room = Room::kAvailable;
    }
    return room;
  }

  void End(MoveId move, NodeId to) override {
    const std::scoped_lock lock(network_->mutex);
    Inbox& inbox = network_->inboxes[{move, to}];
    inbox.channels[node_].ended = true;
    WakeAll(inbox.waiting_receivers);
  }

  Delivery Receive(MoveId move, const std::vector<NodeId>& senders, const Waker& waker) override {
    const std::scoped_lock lock(network_->mutex);
    Inbox& inbox = network_->inboxes[{move, node_}];
    bool ended = true;
    for (size_t i = 0; i < senders.size(); ++i) {
      Channel& channel = inbox.channels[senders[inbox.turn++ % senders.size()]];
      ended = ended && channel.ended;
      if (channel.messages.empty()) continue;
      Delivery delivery{Delivery::Status::kMessage, std::move(channel.messages.front())};
      channel.messages.pop_front();
      channel.bytes -= delivery.message->size();
      if (!Behind(channel)) WakeAll(channel.waiting_senders);
      return delivery;
    }
    if (ended) return {Delivery::Status::kEnded};
    inbox.waiting_receivers.push_back(waker);
    return {Delivery::Status::kWait};
  }

  void Close(MoveId move) override {
    const std::scoped_lock lock(network_->mutex);
    Inbox& inbox = network_->inboxes[{move, node_}];
    inbox.closed = true;
    for (auto& [sender, channel] : inbox.channels) {
      channel.messages.clear();
      WakeAll(channel.waiting_senders);
    }
  }

 private:
  bool Behind(const Channel& channel) const {
    return !channel.messages.empty() && channel.bytes >= network_->buffer_bytes;
  }

  std::shared_ptr<Network> network_;
  NodeId node_;
};

}  // namespace

std::vector<std::unique_ptr<Transport>> ConnectInProcess(size_t nodes, size_t buffer_bytes) {
  const auto network = std::make_shared<Network>();
  network->buffer_bytes = buffer_bytes;
  std::vector<std::unique_ptr<Transport>> ends;
  ends.reserve(nodes);
  for (NodeId node = 0; node < nodes; ++node) {
    ends.push_back(std::make_unique<InProcessTransport>(network, node));
  }
  return ends;
}

}  // namespace threescore
