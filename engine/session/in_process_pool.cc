#include "engine/session/in_process_pool.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "engine/base/error.h"

namespace threescore {

// One thread delivers all messages, in the order in which they were sent.
class InProcessPool::Post {
 public:
  void Address(NodeKey node, MessageHandler* handler) {
    const std::scoped_lock lock(delivery_mutex_);
    handlers_[node] = handler;
  }

  void Send(NodeKey from, NodeKey to, NodeMessage message) {
    const std::scoped_lock lock(queue_mutex_);
    queue_.push_back({from, to, std::move(message)});
    arrived_.notify_one();
  }

 private:
  struct Letter {
    NodeKey from, to;
    NodeMessage message;
  };

  void Deliver(const std::stop_token& stop) {
    std::unique_lock lock(queue_mutex_);
    while (arrived_.wait(lock, stop, [this] { return !queue_.empty(); })) {
      std::vector<Letter> letters = std::exchange(queue_, {});
      lock.unlock();
      for (Letter& letter : letters) {
        const std::scoped_lock delivering(delivery_mutex_);
        MessageHandler* handler = handlers_[letter.to];
        if (handler != nullptr) handler->OnMessage(letter.from, std::move(letter.message));
      }
      lock.lock();
    }
  }

  std::mutex queue_mutex_, delivery_mutex_;
  std::condition_variable_any arrived_;
  std::vector<Letter> queue_;
  std::map<NodeKey, MessageHandler*> handlers_;
  std::jthread thread_{[this](const std::stop_token& stop) { Deliver(stop); }};
};

struct InProcessPool::Member final : Network {
  Member(Post& post, NodeKey key) : post(post), key(key) {}

  void Send(NodeKey to, NodeMessage message) override { post.Send(key, to, std::move(message)); }
  size_t Backlog(NodeKey /*to*/) const override { return 0; }

  Post& post;
  NodeKey key;
  std::optional<ComputeNode> node;  // None for the control node.
};

InProcessPool::InProcessPool(size_t nodes, const ComputeNodeOptions& options)
    : post_(std::make_unique<Post>()) {
  members_.push_back(std::make_unique<Member>(*post_, kControlNodeKey));
  NodeSet set;
  for (NodeKey key = 1; nodes > 1 && key <= nodes; ++key) {
    Member& member = *members_.emplace_back(std::make_unique<Member>(*post_, key));
    ComputeNodeOptions own = options;
    own.key = set.nodes.emplace_back(key);
    post_->Address(key, &member.node.emplace(own, member));
  }
  nodes_ = std::make_shared<NodeSet>(std::move(set));
}

InProcessPool::~InProcessPool() {
  for (const auto& member : members_) post_->Address(member->key, nullptr);
}

void InProcessPool::Attach(MessageHandler* handler) { post_->Address(kControlNodeKey, handler); }

Network& InProcessPool::network() { return *members_[kControlNodeKey]; }

size_t InProcessPool::node_count() const { return std::max<size_t>(1, nodes_->nodes.size()); }

std::shared_ptr<const NodeSet> InProcessPool::Acquire(const Cancellation& /*cancellation*/,
                                                      const NodeSet* failed) {
  CHECK(failed == nullptr);
  return nodes_;
}

}  // namespace threescore
