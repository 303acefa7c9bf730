#include "engine/parser/tsql_hints.h"

#include <algorithm>
#include <span>
#include <vector>

#include "engine/parser/lexer.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

// `keys` are separated by commas.
struct Advice {
  std::string_view keys, hint;
};

// A key is a run of tokens. ^ is the start of the statement, and ? is any one token. The first
// entry that has one at the error, or just before it, wins.
constexpr Advice kSyntax[] = {
    {"go", "GO belongs to sqlcmd. End each statement with a semicolon instead."},
    {"^ use", "Connect to the other database; in psql, write \\connect."},
    {"^ print", "Write SELECT, or \\echo in psql."},
    {"^ declare @, ^ set @, ^ while, ^ goto, ^ return, ^ break, ^ continue, ^ begin try, "
     "^ begin catch, ^ raiserror, ^ throw",
     "There are no variables and no control flow but IF. Use WITH, parameters such as $1, or "
     "\\gset in psql."},
    {"^ waitfor", "Write SELECT pg_sleep(seconds)."},
    {"^ begin tran, ^ commit tran, ^ rollback tran, ^ begin transaction ?, ^ commit transaction ?",
     "Write BEGIN, COMMIT and ROLLBACK."},
    {"^ save tran, ^ save transaction", "Write SAVEPOINT name."},
    {"^ set nocount, ^ set ansi_nulls, ^ set quoted_identifier, ^ set ansi_padding, "
     "^ set ansi_warnings, ^ set arithabort, ^ set xact_abort, ^ set concat_null_yields_null",
     "Leave it out. This is always as with ON, and row counts come in the command tag."},
    {"^ set dateformat", "Write SET datestyle = 'ISO, DMY', or MDY or YMD."},
    {"^ set datefirst", "Weeks start on Sunday for DATEPART, and on Monday for extract()."},
    {"^ set rowcount", "Write TOP or LIMIT in the query."},
    {"^ set lock_timeout", "Write SET lock_timeout = milliseconds."},
    {"^ backup database, ^ backup log", "Run threescore backup, or write CREATE RESTORE POINT."},
    {"^ restore database", "Write CREATE DATABASE name FROM RESTORE POINT point."},
    {"^ bulk insert, ^ copy into", "Write COPY table FROM 'file' (FORMAT csv), or \\copy in psql."},
    {"^ create login, ^ create user ? for, ^ create user ? from, ^ alter login",
     "Write CREATE ROLE name LOGIN PASSWORD 'text', or ALTER ROLE."},
    {"^ alter role ? add", "Write GRANT role TO member."},
    {"^ deny", "Write REVOKE. A role has only what it is granted."},
    {"^ create proc, ^ create procedure ? @, ^ create procedure ? as, ^ create function ? ( @",
     "Write CREATE FUNCTION with LANGUAGE sql, or keep the statements in a script."},
    {"^ create or alter, ^ alter view ? as", "Write CREATE OR REPLACE."},
    {"^ alter schema ? transfer", "Write ALTER TABLE name SET SCHEMA schema."},
    {"^ update top, ^ delete top", "Write WHERE key IN (SELECT key FROM ... LIMIT n)."},
    {"^ delete ?", "Write DELETE FROM table [USING other] WHERE condition."},
    {"^ insert ?", "Write INSERT INTO."},
    {"^ merge ?", "Write MERGE INTO."},
    {"matched by", "Leave out BY TARGET. For BY SOURCE, write a DELETE or UPDATE with NOT EXISTS."},
    {"output inserted, output deleted", "End the statement with RETURNING."},
    {"cross apply", "Write CROSS JOIN LATERAL."},
    {"outer apply", "Write LEFT JOIN LATERAL ... ON true."},
    {"pivot (, pivot ( ? (", "Write one sum(x) FILTER (WHERE key = value) for each column."},
    {"unpivot (, unpivot ( ? for", "Write CROSS JOIN LATERAL (VALUES ('a', a), ('b', b))."},
    {"hash join, loop join, merge join", "Leave out the join's method. It is chosen by cost."},
    {"for json", "Write json_agg() or json_build_object()."},
    {"for xml", "To join strings, write string_agg(value, separator)."},
    {"try_cast ( ? as, try_cast (, try_convert (, try_parse (",
     "Write CASE WHEN value ~ 'pattern' THEN CAST(value AS type) END."},
    {"convert (, convert ( ? (",
     "Write CAST(value AS type); for a style, to_char(value, picture) or to_timestamp()."},
    {"next value for", "Write nextval('sequence')."},
    {"with rollup, with cube", "Write GROUP BY ROLLUP (columns) or CUBE (columns)."},
    {"with ( tablock, with ( updlock, with ( holdlock, with ( index, with ( rowlock",
     "Leave out the table hint. LOCK TABLE and SELECT ... FOR UPDATE take locks."},
    {"with schemabinding", "Leave it out. A view always keeps its tables from being dropped."},
    {"# #", "There are no global temporary tables. Create an ordinary table."},
    {"? . .", "A query reads one database. Write schema.table."},
};

constexpr Advice kFunctions[] = {
    {"convert",
     "Write CAST(value AS type); for a style, to_char(value, picture) or to_timestamp()."},
    {"try_convert, try_parse, isnumeric, isdate", "Test the text with ~ 'pattern', then CAST it."},
    {"iif", "Write CASE WHEN condition THEN a ELSE b END."},
    {"choose", "Write (ARRAY[a, b, c])[n]."},
    {"top", "Write TOP n without parentheses, or end the query with LIMIT n."},
    {"year, month, day", "Write DATEPART(year, d) or extract(year FROM d), and likewise."},
    {"datename", "Write to_char(d, 'FMMonth') or to_char(d, 'FMDay')."},
    {"datetrunc, date_bucket", "Write date_trunc('month', d) or date_bin()."},
    {"eomonth", "Write (date_trunc('month', d) + interval '1 month - 1 day')::date."},
    {"datefromparts", "Write make_date(year, month, day)."},
    {"datetimefromparts, datetime2fromparts", "Write make_timestamp()."},
    {"timefromparts", "Write make_time()."},
    {"getutcdate, sysutcdatetime", "Write now() AT TIME ZONE 'UTC'."},
    {"sysdatetime", "Write GETDATE() or localtimestamp."},
    {"sysdatetimeoffset", "Write now()."},
    {"switchoffset, todatetimeoffset", "Write AT TIME ZONE."},
    {"charindex", "Write strpos(string, substring): the arguments change places."},
    {"patindex", "Write regexp_instr(string, pattern)."},
    {"datalength", "Write octet_length()."},
    {"replicate, space", "Write repeat(string, count)."},
    {"stuff", "Write overlay(string PLACING other FROM start FOR count)."},
    {"str", "Write to_char(number, picture)."},
    {"unicode", "Write ascii()."},
    {"string_split", "Write string_to_table(string, separator)."},
    {"json_value, json_query, openjson", "Write ->>, jsonb_path_query() or jsonb_to_recordset()."},
    {"newid", "Write gen_random_uuid()."},
    {"rand", "Write random()."},
    {"square", "Write power(x, 2)."},
    {"atn2", "Write atan2()."},
    {"stdev", "Write stddev_samp()."},
    {"stdevp", "Write stddev_pop()."},
    {"var", "Write var_samp()."},
    {"varp", "Write var_pop()."},
    {"hashbytes, checksum, binary_checksum", "Write md5() or sha256()."},
    {"scope_identity, ident_current", "End the INSERT with RETURNING."},
    {"suser_name, suser_sname, original_login", "Write session_user."},
    {"user_name", "Write current_user."},
    {"is_member, is_rolemember", "Write pg_has_role(role, 'member')."},
    {"app_name", "Write current_setting('application_name')."},
    {"serverproperty, databasepropertyex", "Read pg_settings, pg_database or the views in sys."},
    {"objectproperty, columnproperty, col_name, col_length", "Read information_schema.columns."},
};

constexpr Advice kTypes[] = {
    {"money", "Write numeric(19,4)."},
    {"ntext", "Write text."},
    {"image", "Write bytea."},
    {"sql_variant", "Write text or jsonb."},
    {"rowversion", "Write bigint, with a sequence."},
};

// Removes and returns the first part.
std::string_view TakePart(std::string_view& rest, char separator) {
  if (rest.starts_with(' ')) rest.remove_prefix(1);
  const std::string_view part = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), part.size() + 1));
  return part;
}

std::string_view Find(std::span<const Advice> table, const auto& matches) {
  for (const Advice& advice : table) {
    for (std::string_view rest = advice.keys; !rest.empty();) {
      if (matches(TakePart(rest, ','))) return advice.hint;
    }
  }
  return {};
}

// Whether the key starts at the token `first`, and reaches to within two tokens of `error`.
bool MatchesAt(std::string_view key, std::span<const Token> tokens, size_t first, size_t error) {
  size_t at = first;
  while (!key.empty()) {
    const std::string_view word = TakePart(key, ' ');
    if (word == "^" ? first != 0
                    : at == tokens.size() || (word != "?" && LowerAscii(tokens[at].text) != word)) {
      return false;
    }
    if (word != "^") ++at;
  }
  return at + 1 >= error;
}

}  // namespace

std::string_view HintForTsqlSyntax(std::string_view statement, int offset) {
  constexpr size_t kLongestKey = 6;
  const std::vector<Token> tokens = Tokenize(statement);
  const size_t error = std::ranges::upper_bound(tokens, offset, {}, &Token::end) - tokens.begin();
  return Find(kSyntax, [&](std::string_view key) {
    for (size_t first = error - std::min(error, kLongestKey); first <= error; ++first) {
      if (MatchesAt(key, tokens, first, error)) return true;
    }
    return false;
  });
}

std::string_view HintForTsqlFunction(std::string_view name) {
  return Find(kFunctions, [&](std::string_view key) { return key == name; });
}

std::string_view HintForTsqlType(std::string_view name) {
  return Find(kTypes, [&](std::string_view key) { return key == name; });
}

}  // namespace threescore
