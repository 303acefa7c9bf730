#pragma once

#include <algorithm>
#include <memory>
#include <utility>

namespace threescore {

// An ordered map whose copies share their nodes: a copy takes constant time, and a change copies
// one path of an AVL tree, so other copies never see it. Threads may read copies without a lock.
template <typename Key, typename Mapped>
class PersistentMap {
 public:
  // Null if absent. Valid for as long as some copy holds the entry.
  template <typename Probe>
  const Mapped* Find(const Probe& key) const {
    const Node* node = root_.get();
    while (node != nullptr && node->entry->first != key) {
      node = (key < node->entry->first ? node->left : node->right).get();
    }
    return node != nullptr ? &node->entry->second : nullptr;
  }

  void Set(Key key, Mapped mapped) {
    root_ = With(root_, std::make_shared<const Entry>(std::move(key), std::move(mapped)));
  }
  void Erase(const Key& key) { root_ = Without(root_, key); }
  bool empty() const { return root_ == nullptr; }
  size_t size() const { return Size(root_); }

  // Calls visit(mapped) in the order of the keys.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    Walk(root_.get(), visit);
  }

 private:
  struct Node;
  using NodePtr = std::shared_ptr<const Node>;
  using Entry = std::pair<Key, Mapped>;
  using EntryPtr = std::shared_ptr<const Entry>;
  struct Node {
    NodePtr left;
    EntryPtr entry;
    NodePtr right;
    int height;
    uint32_t size;
  };

  static int Height(const NodePtr& node) { return node != nullptr ? node->height : 0; }

  static uint32_t Size(const NodePtr& node) { return node != nullptr ? node->size : 0; }

  static NodePtr Join(const NodePtr& left, const EntryPtr& entry, const NodePtr& right) {
    return std::make_shared<const Node>(Node{left, entry, right,
                                             1 + std::max(Height(left), Height(right)),
                                             1 + Size(left) + Size(right)});
  }

  // Requires that the heights differ by at most two.
  static NodePtr Balance(const NodePtr& left, const EntryPtr& entry, const NodePtr& right) {
    if (Height(left) > Height(right) + 1) {
      const NodePtr& inner = left->right;
      if (Height(left->left) >= Height(inner)) {
        return Join(left->left, left->entry, Join(inner, entry, right));
      }
      return Join(Join(left->left, left->entry, inner->left), inner->entry,
                  Join(inner->right, entry, right));
    }
    if (Height(right) > Height(left) + 1) {
      const NodePtr& inner = right->left;
      if (Height(right->right) >= Height(inner)) {
        return Join(Join(left, entry, inner), right->entry, right->right);
      }
      return Join(Join(left, entry, inner->left), inner->entry,
                  Join(inner->right, right->entry, right->right));
    }
    return Join(left, entry, right);
  }

  static NodePtr With(const NodePtr& node, const EntryPtr& entry) {
    if (node == nullptr) return Join(nullptr, entry, nullptr);
    if (entry->first == node->entry->first) return Join(node->left, entry, node->right);
    if (entry->first < node->entry->first) {
      return Balance(With(node->left, entry), node->entry, node->right);
    }
    return Balance(node->left, node->entry, With(node->right, entry));
  }

  static NodePtr Without(const NodePtr& node, const Key& key) {
    if (node == nullptr) return nullptr;
    if (key < node->entry->first) {
      return Balance(Without(node->left, key), node->entry, node->right);
    }
    if (key != node->entry->first) {
      return Balance(node->left, node->entry, Without(node->right, key));
    }
    if (node->right == nullptr) return node->left;
    const Node* successor = node->right.get();
    while (successor->left != nullptr) successor = successor->left.get();
    return Balance(node->left, successor->entry, Without(node->right, successor->entry->first));
  }

  template <typename Visit>
  static void Walk(const Node* node, const Visit& visit) {
    if (node == nullptr) return;
    Walk(node->left.get(), visit);
    visit(node->entry->second);
    Walk(node->right.get(), visit);
  }

  NodePtr root_;
};

}  // namespace threescore
