#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace threescore {

// What the grammar reads: a part of the user's text, perhaps rewritten, and more than once. It maps
// offsets back, so that errors point at what the user typed.
class SourceText {
 public:
  struct Replacement {
    int begin = 0, end = 0;  // In Text().
    std::string text;
  };

  // The bytes of `typed` from `begin` to `end`. `typed` must outlive the SourceText.
  SourceText(std::string_view typed, int begin, int end);

  // Requires that they are in order and do not overlap.
  void Rewrite(const std::vector<Replacement>& replacements);
  bool rewritten() const { return !rounds_.empty(); }
  // For the key at that typed offset, whose NOT ENFORCED has been taken out.
  void MarkNotEnforced(int offset) { not_enforced_.insert(offset); }
  bool IsNotEnforced(int offset) const { return not_enforced_.contains(offset); }

  const std::string& Text() const { return text_; }
  // From an offset in Text(). One inside a replacement maps to its start; -1 stays -1.
  int TypedOffset(int offset) const;
  std::string_view typed() const { return typed_; }
  int begin() const { return begin_; }
  int end() const { return end_; }

  std::string label;  // Of an OPTION that has been taken out.

 private:
  struct Edit {
    int begin, end;          // In the text after its round,
    int old_begin, old_end;  // and before.
  };

  std::string_view typed_;
  int begin_, end_;
  std::string text_;
  std::vector<std::vector<Edit>> rounds_;
  std::set<int> not_enforced_;
};

}  // namespace threescore
