#pragma once

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "engine/expression/expr.h"

namespace threescore::planner {

// Column ids, in ascending order and without repeats.
class ColumnSet {
 public:
  ColumnSet() = default;
  explicit ColumnSet(std::vector<ColumnId> ids) : ids_(std::move(ids)) {
    if (!std::is_sorted(ids_.begin(), ids_.end())) std::sort(ids_.begin(), ids_.end());
    ids_.erase(std::unique(ids_.begin(), ids_.end()), ids_.end());
  }
  explicit ColumnSet(const Expr& expr) : ids_(ColumnsOf(expr)) {}

  auto begin() const { return ids_.begin(); }
  auto end() const { return ids_.end(); }
  bool empty() const { return ids_.empty(); }
  size_t size() const { return ids_.size(); }
  const std::vector<ColumnId>& ids() const { return ids_; }

  bool Contains(ColumnId id) const { return std::binary_search(begin(), end(), id); }
  // Both take time in proportion to `other`.
  bool ContainsAll(const ColumnSet& other) const {
    return std::all_of(other.begin(), other.end(), [&](ColumnId id) { return Contains(id); });
  }
  bool ContainsAny(const ColumnSet& other) const {
    return std::any_of(other.begin(), other.end(), [&](ColumnId id) { return Contains(id); });
  }

  void Add(ColumnId id) {
    const auto place = std::lower_bound(ids_.begin(), ids_.end(), id);
    if (place == ids_.end() || *place != id) ids_.insert(place, id);
  }

  friend ColumnSet operator|(const ColumnSet& a, const ColumnSet& b) {
    ColumnSet both;
    both.ids_.resize(a.size() + b.size());
    both.ids_.erase(std::set_union(a.begin(), a.end(), b.begin(), b.end(), both.ids_.begin()),
                    both.ids_.end());
    return both;
  }
  friend ColumnSet operator&(const ColumnSet& a, const ColumnSet& b) {
    if (a.size() > b.size()) return b & a;
    ColumnSet common = a;
    std::erase_if(common.ids_, [&](ColumnId id) { return !b.Contains(id); });
    return common;
  }

 private:
  std::vector<ColumnId> ids_;
};

}  // namespace threescore::planner
