// Rewrites of Synapse's statements about databases.
#include "engine/base/error.h"
#include "engine/parser/synapse.h"
#include "engine/parser/token_editor.h"

namespace threescore {
namespace {

// AS COPY OF d  =>  template = d
// FROM RESTORE POINT p   =>  restore_point = p
// FROM SAMPLE            =>  sample = true
// Returns where that ends.
size_t RewriteSource(TokenEditor& tokens, size_t first) {
  if (tokens.Sees(first, "from", "sample")) {
    tokens.Replace(first, first + 2, "sample = true");
    return first + 2;
  }
  const bool copies = tokens.Sees(first, "as", "copy", "of");
  if (!copies && !tokens.Sees(first, "from", "restore", "point")) return first;
  if (copies && tokens.Sees(first + 4, '.')) {
    throw NotSupported("AS COPY OF a database of another server")
        .Hint("Give the name of the database alone.")
        .At(tokens.TypedOffset(first + 3));
  }
  tokens.Replace(first, first + 3, copies ? "template =" : "restore_point =");
  return first + 4;
}

}  // namespace

// ALTER DATABASE d MODIFY (NODES = 3, MAXSIZE = 1 GB)  =>  ... d NODES = 3 MAXSIZE = "1 GB"
// ALTER DATABASE d PAUSE                               =>  ... d PAUSE = true
void RewriteDatabase(TokenEditor& tokens) {
  const bool alters = tokens.Sees(0, "alter", "database");
  if (!alters && !tokens.Sees(0, "create", "database")) return;
  size_t first = 3;
  if (alters && (tokens.Sees(first, "pause") || tokens.Sees(first, "resume"))) {
    return tokens.Insert(first + 1, "= true");
  }
  if (!alters) first = RewriteSource(tokens, first);
  if (!alters && tokens.Sees(first, "collate")) {
    tokens.Replace(first, first + 1, "lc_collate");
    first += 2;
  }
  if (alters && !tokens.Sees(first, "modify")) return;
  const size_t open = first + (alters ? 1 : 0), close = tokens.Closing(open);
  if (close <= open + 1 || close == tokens.size()) return;
  tokens.Replace(first, open + 1, "");
  for (size_t i = open + 1; i < close; ++i) {
    if (tokens.Sees(i, ',') && i + 1 < close) {
      tokens.Replace(i, i + 1, "");
    } else if (tokens.Sees(i + 1, "gb") && tokens[i].kind == Token::Kind::kOther) {
      tokens.Replace(i, i + 2, DoubleQuoted(fmt::format("{} GB", tokens[i].text)));
    }
  }
  tokens.Replace(close, close + 1, "");
}

}  // namespace threescore
