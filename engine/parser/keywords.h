#pragma once

#include <span>
#include <string_view>

namespace threescore {

struct GrammarKeyword {
  std::string_view word;
  char category;  // As pg_get_keywords() gives it.
  bool is_bare_label;
};

// Those of PostgreSQL's grammar, in order.
std::span<const GrammarKeyword> Keywords();

}  // namespace threescore
