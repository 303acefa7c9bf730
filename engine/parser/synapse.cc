#include "engine/parser/synapse.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/base/error.h"

namespace threescore {
namespace {

// Keywords that name their type only without quotes. They also serve as column names that way.
constexpr std::array<std::string_view, 11> kTypeKeywords = {
    "bigint", "boolean", "char",  "dec",  "decimal", "float",
    "int",    "integer", "nchar", "real", "smallint"};

class Rewriter {
 public:
  Rewriter(std::span<const Token> tokens, SourceText& source) : tokens_(tokens), source_(source) {}

  void Run() {
    if (Sees(0, "dbcc")) RewriteDbcc();
    if ((Sees(0, "create") || Sees(0, "alter")) && Sees(1, "database")) RewriteDatabase();
    if (Sees(0, "create") || Sees(0, "explain")) RewriteCreateTable();
    while (at_ < tokens_.size()) Pass();
  }

 private:
  bool Sees(size_t ahead, auto word_or_symbol) const {
    return at_ + ahead < tokens_.size() && tokens_[at_ + ahead].Is(word_or_symbol);
  }

  // Moves past one token, making the changes that apply anywhere.
  void Pass() {
    if (RewriteKey()) return;
    const Token& token = tokens_[at_++];
    depth_ += token.Is('(') - token.Is(')');
    if (token.kind == Token::Kind::kBracketedName) {
      const std::string name = token.Name();
      const bool is_type = std::ranges::find(kTypeKeywords, name) != kTypeKeywords.end();
      source_.Replace(token.offset, token.end(), (is_type ? name : DoubleQuoted(name)) + ' ');
    }
  }

  // Notes where a key starts, and takes out its NONCLUSTERED and NOT ENFORCED.
  bool RewriteKey() {
    const auto saw = [&](size_t back, std::string_view word) {
      return at_ >= back && tokens_[at_ - back].Is(word);
    };
    if (Sees(0, "primary") || Sees(0, "unique") || Sees(0, "foreign") ||
        (Sees(0, "references") && !std::exchange(awaits_references_, false))) {
      key_offset_ = tokens_[saw(2, "constraint") ? at_ - 2 : at_].offset;
      awaits_references_ = Sees(0, "foreign");
    } else if (Sees(0, "check") || Sees(0, "default")) {
      if (!saw(1, "set")) key_offset_ = -1;
    } else if (Sees(0, "nonclustered") && key_offset_ >= 0 && (saw(1, "key") || saw(1, "unique"))) {
      ReplaceTokens(1, " ");
      return true;
    } else if (Sees(0, "not") && Sees(1, "enforced") && key_offset_ >= 0) {
      source_.MarkNotEnforced(std::exchange(key_offset_, -1));
      ReplaceTokens(2, " ");
      return true;
    }
    return false;
  }

  void ReplaceTokens(size_t count, std::string_view replacement) {
    source_.Replace(tokens_[at_].offset, tokens_[at_ + count - 1].end(), replacement);
    at_ += count;
  }

  void RewriteDbcc() {
    if (tokens_.size() < 2 || tokens_[1].kind != Token::Kind::kWord) return;
    ReplaceTokens(1, fmt::format("CALL {}.", DoubleQuoted(kDbccSchema)));
    if (!Sees(1, '(')) ReplaceTokens(1, fmt::format("{}()", tokens_[at_].text));
  }

  void RewriteDatabase() {
    const bool alters = Sees(0, "alter");
    while (at_ < std::min<size_t>(3, tokens_.size())) Pass();
    if (alters && (Sees(0, "pause") || Sees(0, "resume"))) {
      return ReplaceTokens(1, fmt::format("{} = true", tokens_[at_].text));
    }
    if (!alters && Sees(0, "collate")) {
      ReplaceTokens(1, "lc_collate");
      if (at_ < tokens_.size()) Pass();
    }
    const size_t opening = alters && Sees(0, "modify") ? 2 : 1;
    if (alters != (opening == 2) || !Sees(opening - 1, '(')) return;
    const size_t list = at_ + opening;
    const auto close = std::ranges::find_if(tokens_.subspan(list),
                                            [](const Token& token) { return token.Is(')'); });
    if (close == tokens_.end() || close == tokens_.begin() + list) return;
    ReplaceTokens(opening, " ");
    while (!Sees(0, ')')) RewriteDatabaseOption();
    ReplaceTokens(1, " ");
  }

  void RewriteDatabaseOption() {
    if (Sees(0, ',') && !Sees(1, ')')) {
      ReplaceTokens(1, " ");
    } else if (Sees(1, "gb") && tokens_[at_].kind == Token::Kind::kOther) {
      ReplaceTokens(2, DoubleQuoted(fmt::format("{} GB", tokens_[at_].text)));
    } else {
      Pass();
    }
  }

  void RewriteCreateTable() {
    bool is_table = false;
    for (; at_ < tokens_.size(); Pass()) {
      if (depth_ > 0) continue;
      if (Sees(0, "as")) return;
      is_table |= Sees(0, "table");
      if (is_table && Sees(0, "with") && Sees(1, '(')) return RewriteTableOptions();
    }
  }

  void RewriteTableOptions() {
    Pass();
    do {
      const bool starts_option = depth_ == 0 || (depth_ == 1 && Sees(0, ','));
      Pass();
      if (starts_option) RewriteTableOption();
    } while (at_ < tokens_.size() && depth_ > 0);
  }

  // An option of several words becomes one quoted name, for the converter to accept or refuse.
  void RewriteTableOption() {
    if (Sees(0, "clustered") && Sees(1, "columnstore") && Sees(2, "index")) {
      if (!Sees(3, "order")) return ReplaceTokens(3, DoubleQuoted(kColumnstoreOption));
      ReplaceWithList(4, "clustered columnstore index order");
    } else if (Sees(0, "clustered") && Sees(1, "index")) {
      ReplaceWithList(2, "clustered index");
    } else if (Sees(0, "partition")) {
      ReplaceWithList(1, "partition");
    }
  }

  // Replaces `words` tokens and the list in parentheses that follows them, if one does.
  void ReplaceWithList(size_t words, std::string_view option) {
    if (!Sees(words, '(')) return;
    int depth = 0;
    for (size_t ahead = words; at_ + ahead < tokens_.size(); ++ahead) {
      depth += Sees(ahead, '(') - Sees(ahead, ')');
      if (depth == 0) return ReplaceTokens(ahead + 1, DoubleQuoted(option));
    }
  }

  std::span<const Token> tokens_;
  SourceText& source_;
  size_t at_ = 0;
  int depth_ = 0;        // Of parentheses.
  int key_offset_ = -1;  // Of the key that NOT ENFORCED would belong to.
  bool awaits_references_ = false;
};

}  // namespace

void RewriteSynapse(std::span<const Token> tokens, SourceText& source) {
  Rewriter(tokens, source).Run();
}

}  // namespace threescore
