// Rewrites of Synapse's statements about databases.
#include "engine/parser/synapse.h"
#include "engine/parser/token_editor.h"

namespace threescore {

// ALTER DATABASE d MODIFY (NODES = 3, MAXSIZE = 1 GB)  =>  ... d NODES = 3 MAXSIZE = "1 GB"
// ALTER DATABASE d PAUSE                               =>  ... d PAUSE = true
void RewriteDatabase(TokenEditor& tokens) {
  const bool alters = tokens.Sees(0, "alter", "database");
  if (!alters && !tokens.Sees(0, "create", "database")) return;
  size_t first = 3;
  if (alters && (tokens.Sees(first, "pause") || tokens.Sees(first, "resume"))) {
    return tokens.Insert(first + 1, "= true");
  }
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

// DBCC PDW_SHOWSPACEUSED ('t')  =>  CALL "DBCC".PDW_SHOWSPACEUSED ('t')
}  // namespace threescore
