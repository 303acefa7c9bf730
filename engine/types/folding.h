// How SQL Server's collations compare. Two strings are equal if they fold to the same text, but
// for trailing blanks.
//
// Folding decides where a row is distributed and what an index holds, so it is part of the stored
// format. It therefore uses only what Unicode promises never to change, normalisation and case
// folding, and only for the characters of Unicode 11. No collator of ICU's takes part.
#pragma once

#include <string>
#include <string_view>

#include "engine/types/collation.h"

namespace threescore {

// Appends the text in its composed form, without the differences that `folding` ignores. A composed
// character stays one character. Trailing blanks stay.
void AppendFolded(Folding folding, std::string_view text, std::string& out);

// Appends bytes, none of them zero, that order as the collation does: punctuation, digits, and then
// letters by their base. Accents and then case break ties, as far as they count.
void AppendFoldedSortKey(Folding folding, std::string_view text, std::string& out);
// Orders as those keys do.
int CompareFolded(Folding folding, std::string_view a, std::string_view b);

}  // namespace threescore
