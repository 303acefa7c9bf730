// The Synapse front end: rewrites one statement's tokens into text that PostgreSQL's grammar reads.
//
//   [Dbo].[Order]                                   "dbo"."order"
//   CREATE TABLE ... WITH (CLUSTERED COLUMNSTORE INDEX)   ... WITH ("clustered columnstore index")
//   PRIMARY KEY NONCLUSTERED (a) NOT ENFORCED       PRIMARY KEY (a), marked in the SourceText
//   DBCC PDW_SHOWSPACEUSED ('t')                    CALL "DBCC".PDW_SHOWSPACEUSED ('t')
//   ALTER DATABASE d MODIFY (NODES = 3, MAXSIZE = 1 GB)   ... d NODES = 3 MAXSIZE = "1 GB"
//   ALTER DATABASE d PAUSE                          ... d PAUSE = true
//
// DISTRIBUTION = HASH (a, b) needs no help: the grammar reads it as a type with modifiers.
#pragma once

#include <span>
#include <string_view>

#include "engine/parser/lexer.h"
#include "engine/parser/source.h"

namespace threescore {

inline constexpr std::string_view kColumnstoreOption = "clustered columnstore index";
inline constexpr std::string_view kDbccSchema = "DBCC";

// `tokens` are those of `source`, which has no replacements yet.
void RewriteSynapse(std::span<const Token> tokens, SourceText& source);

}  // namespace threescore
