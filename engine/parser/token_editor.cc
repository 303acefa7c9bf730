#include "engine/parser/token_editor.h"

#include <algorithm>
#include <utility>

#include "engine/base/error.h"

namespace threescore {

void TokenEditor::Read() {
  tokens_ = Tokenize(source_.Text());
  end_.offset = static_cast<int>(source_.Text().size());
  if (!tokens_.empty() && tokens_.back().Is(';')) {
    end_.offset = tokens_.back().offset;
    tokens_.pop_back();
  }
  closing_.resize(size());
  std::vector<size_t> open;
  for (size_t i = 0; i < size(); ++i) {
    closing_[i] = tokens_[i].Is('(') ? size() : i;
    if (tokens_[i].Is('(')) open.push_back(i);
    if (!tokens_[i].Is(')') || open.empty()) continue;
    closing_[open.back()] = i;
    open.pop_back();
  }
}

std::string_view TokenEditor::TextOf(size_t first, size_t end) const {
  end = std::min(end, size());
  if (first >= end) return {};
  const int begin = tokens_[first].offset;
  return std::string_view(source_.Text()).substr(begin, tokens_[end - 1].end() - begin);
}

void TokenEditor::Replace(size_t first, size_t end, std::string_view text) {
  CHECK(first < end && end <= size());
  edits_.push_back({tokens_[first].offset, tokens_[end - 1].end(), fmt::format(" {} ", text)});
}

// At the end it goes right after the last token, since a comment may follow that.
void TokenEditor::Insert(size_t index, std::string_view text) {
  const int offset = index < size() || size() == 0 ? (*this)[index].offset : tokens_.back().end();
  edits_.push_back({offset, offset, fmt::format(" {} ", text)});
}

void TokenEditor::Apply() {
  if (edits_.empty()) return;
  std::vector<size_t> order(edits_.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = i;
  std::ranges::sort(order, {},
                    [&](size_t i) { return std::tuple(edits_[i].begin, edits_[i].end, i); });
  std::vector<SourceText::Replacement> sorted;
  sorted.reserve(order.size());
  for (const size_t i : order) sorted.push_back(std::move(edits_[i]));
  edits_.clear();
  source_.Rewrite(sorted);
  Read();
}

}  // namespace threescore
