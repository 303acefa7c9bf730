// parse_ident, which splits a qualified name.
#include "engine/functions/rowwise.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

using Text = std::string_view;

bool StartsName(char c) { return IsLetter(c) || c == '_' || static_cast<uint8_t>(c) >= 0x80; }

// Unless `strict`, anything may follow the last name.
Value ParseIdent(Text text, bool strict) {
  const auto require = [&](bool condition, Text detail = {}) {
    if (condition) return;
    throw SqlError(SqlState::kInvalidParameterValue, "string is not a valid identifier: \"{}\"",
                   text)
        .Detail("{}", detail);
  };
  std::vector<Value> names;
  Text rest = text;
  do {
    TakeWhile(rest, IsSpace);
    std::string name;
    if (TakeChar(rest, '"')) {
      while (true) {
        name += TakeWhile(rest, [](char c) { return c != '"'; });
        require(TakeChar(rest, '"'), "String has unclosed double quotes.");
        if (!TakeChar(rest, '"')) break;
        name += '"';
      }
      require(!name.empty(), "Quoted identifier must not be empty.");
    } else {
      require(!rest.starts_with('.'), R"(No valid identifier before ".".)");
      require(!rest.empty() && StartsName(rest[0]),
              names.empty() ? "" : R"(No valid identifier after ".".)");
      name = LowerAscii(
          TakeWhile(rest, [](char c) { return StartsName(c) || IsDigit(c) || c == '$'; }));
    }
    names.emplace_back(std::move(name));
    TakeWhile(rest, IsSpace);
  } while (TakeChar(rest, '.'));
  require(rest.empty() || !strict);
  return Value(std::move(names));
}

}  // namespace

void RegisterParseIdent(FunctionRegistry& registry) {
  using enum TypeId;
  registry.Add(ScalarFunction{{.name = "parse_ident",
                               .arguments = {kText, kBool},
                               .result = Type::ArrayOf(kText),
                               .argument_names = {"str", "strict"},
                               .defaults = {Value::Bool(true)}},
                              Rowwise<ParseIdent>});
}

}  // namespace threescore
