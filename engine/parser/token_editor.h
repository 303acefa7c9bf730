// What one rewrite of the Synapse front end works on: the tokens of a statement, by their indexes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/parser/lexer.h"
#include "engine/parser/source.h"

namespace threescore {

// Edits may come in any order, but must not overlap. They take effect at Apply(); until then the
// tokens stay as they were. New text is set off by spaces.
class TokenEditor {
 public:
  // `source` holds one statement. Its closing semicolon is not among the tokens.
  explicit TokenEditor(SourceText& source) : source_(source) { Read(); }

  size_t size() const { return tokens_.size(); }
  // Out of range it is an empty token, which matches nothing. So `index - 1` is safe too.
  const Token& operator[](size_t index) const { return index < size() ? tokens_[index] : end_; }
  // Whether the tokens from `index` on are these lower-case words and symbols: Sees(3, "with",
  // '(').
  bool Sees(size_t index, auto... words_or_symbols) const {
    return ((*this)[index++].Is(words_or_symbols) && ...);
  }
  // For a '(', its ')', or size() if there is none. For any other token, `index`. So
  // `i = Closing(i) + 1` steps over what is in parentheses.
  size_t Closing(size_t index) const { return index < size() ? closing_[index] : index; }
  // The text from token `first` up to, but without, token `end`.
  std::string_view TextOf(size_t first, size_t end) const;
  int TypedOffset(size_t index) const { return source_.TypedOffset((*this)[index].offset); }
  SourceText& source() const { return source_; }

  // The tokens from `first` up to, but without, `end`.
  void Replace(size_t first, size_t end, std::string_view text);
  // Before the token, or for size() after the last. Insertions at one place keep their order.
  void Insert(size_t index, std::string_view text);
  // Rewrites the source, and reads its tokens anew.
  void Apply();

 private:
  void Read();

  SourceText& source_;
  std::vector<Token> tokens_;
  std::vector<size_t> closing_;
  Token end_;
  std::vector<SourceText::Replacement> edits_;
};

}  // namespace threescore
