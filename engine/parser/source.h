#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace threescore {

// What the grammar reads: a part of the user's text, perhaps with some of it replaced. It maps
// offsets back, so that errors point at what the user typed.
class SourceText {
 public:
  // The bytes of `typed` from `begin` to `end`. `typed` must outlive the SourceText.
  SourceText(std::string_view typed, int begin, int end);

  // Offsets are in the typed text. Replacements must come in order and not overlap.
  void Replace(int begin, int end, std::string_view replacement);
  bool rewritten() const { return !edits_.empty(); }
  // For the key at that typed offset, whose NOT ENFORCED has been taken out.
  void MarkNotEnforced(int offset) { not_enforced_.insert(offset); }
  bool IsNotEnforced(int offset) const { return not_enforced_.contains(offset); }

  std::string Text() const;
  // From an offset in Text(). One inside a replacement maps to its start; -1 stays -1.
  int TypedOffset(int offset) const;
  std::string_view typed() const { return typed_; }
  int end() const { return end_; }

 private:
  struct Edit {
    int begin, end;  // In Text().
    int typed_begin, typed_end;
  };

  std::string_view typed_;
  int begin_, end_;
  int copied_until_;  // `head_` is Text() up to this typed offset.
  std::string head_;
  std::vector<Edit> edits_;
  std::set<int> not_enforced_;
};

}  // namespace threescore
