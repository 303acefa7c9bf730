#include "engine/parser/keywords.h"

namespace threescore {

std::span<const GrammarKeyword> Keywords() {
  // The names that the list uses.
  constexpr char UNRESERVED_KEYWORD = 'U', COL_NAME_KEYWORD = 'C', TYPE_FUNC_NAME_KEYWORD = 'T',
                 RESERVED_KEYWORD = 'R';
  constexpr bool BARE_LABEL = true, AS_LABEL = false;
  static constexpr GrammarKeyword kKeywords[] = {
#define PG_KEYWORD(word, token, category, label) {word, category, label},
#include <parser/kwlist.h>
#undef PG_KEYWORD
  };
  return kKeywords;
}

}  // namespace threescore
