#pragma once

#include <memory>

#include "engine/execution/pool.h"
#include "engine/session/compute_node.h"

namespace threescore {

// A pool of compute nodes within this process, each with its own threads, memory and cache. They
// exchange the same messages as nodes on a network. For embedding, and for tests.
class InProcessPool final : public ComputePool {
 public:
  // With one node, the control node does the work. The key in `options` is not used.
  InProcessPool(size_t nodes, const ComputeNodeOptions& options);
  ~InProcessPool() override;

  void Attach(MessageHandler* handler) override;
  Network& network() override;
  size_t node_count() const override;
  std::shared_ptr<const NodeSet> Acquire(const Cancellation& cancellation,
                                         const NodeSet* failed) override;

 private:
  class Post;
  struct Member;

  std::unique_ptr<Post> post_;
  std::vector<std::unique_ptr<Member>> members_;  // By key.
  std::shared_ptr<const NodeSet> nodes_;
};

}  // namespace threescore
