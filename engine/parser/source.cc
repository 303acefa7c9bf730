#include "engine/parser/source.h"

#include <algorithm>

#include "engine/base/error.h"

namespace threescore {

SourceText::SourceText(std::string_view typed, int begin, int end)
    : typed_(typed), begin_(begin), end_(end), copied_until_(begin) {}

void SourceText::Replace(int begin, int end, std::string_view replacement) {
  CHECK(copied_until_ <= begin && begin <= end && end <= end_);
  head_ += typed_.substr(copied_until_, begin - copied_until_);
  const int start = head_.size();
  head_ += replacement;
  edits_.push_back({start, static_cast<int>(head_.size()), begin, end});
  copied_until_ = end;
}

std::string SourceText::Text() const {
  return std::string(head_).append(typed_.substr(copied_until_, end_ - copied_until_));
}

int SourceText::TypedOffset(int offset) const {
  if (offset < 0) return -1;
  const auto next = std::ranges::upper_bound(edits_, offset, {}, &Edit::begin);
  if (next == edits_.begin()) return begin_ + offset;
  const Edit& edit = next[-1];
  return offset < edit.end ? edit.typed_begin : edit.typed_end + (offset - edit.end);
}

}  // namespace threescore
