#include "engine/parser/source.h"

#include <algorithm>

#include "engine/base/error.h"

namespace threescore {

SourceText::SourceText(std::string_view typed, int begin, int end)
    : typed_(typed), begin_(begin), end_(end), text_(typed.substr(begin, end - begin)) {}

void SourceText::Rewrite(const std::vector<Replacement>& replacements) {
  std::vector<Edit>& edits = rounds_.emplace_back();
  std::string text;
  int copied_until = 0;
  for (const auto& [begin, end, replacement] : replacements) {
    CHECK(copied_until <= begin && begin <= end && end <= std::ssize(text_));
    text.append(text_, copied_until, begin - copied_until);
    const int start = text.size();
    text += replacement;
    edits.push_back({start, static_cast<int>(text.size()), begin, end});
    copied_until = end;
  }
  text_ = std::move(text.append(text_, copied_until));
}

int SourceText::TypedOffset(int offset) const {
  if (offset < 0) return -1;
  for (auto round = rounds_.rbegin(); round != rounds_.rend(); ++round) {
    const auto next = std::ranges::upper_bound(*round, offset, {}, &Edit::begin);
    if (next == round->begin()) continue;
    const Edit& edit = next[-1];
    offset = offset < edit.end ? edit.old_begin : edit.old_end + (offset - edit.end);
  }
  return begin_ + offset;
}

}  // namespace threescore
