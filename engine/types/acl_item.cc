#include "engine/types/acl_item.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

constexpr std::string_view kLetters = "arwdDxtXUCTcsA";

bool IsPlain(char c) { return IsLetter(c) || (c >= '0' && c <= '9') || c == '_'; }

SqlError Malformed(std::string_view message) {
  return {SqlState::kInvalidTextRepresentation, "{}", message};
}

std::string TakeName(std::string_view& rest) {
  std::string name;
  rest = TrimSpaces(rest);
  for (bool quoted = false; !rest.empty() && (quoted || IsPlain(rest[0]) || rest[0] == '"');
       rest.remove_prefix(1)) {
    if (quoted && rest.starts_with("\"\"")) {
      rest.remove_prefix(1);
    } else if (rest[0] == '"') {
      quoted = !quoted;
      continue;
    }
    name += rest[0];
  }
  rest = TrimSpaces(rest);
  return name;
}

void AppendName(const std::string& name, std::string& text) {
  const std::string_view quote = std::ranges::all_of(name, IsPlain) ? "" : "\"";
  text += quote;
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  text += quote;
}

}  // namespace

AclItemParts AclItemParts::Parse(std::string_view text) {
  AclItemParts item{.grantee = TakeName(text), .grantor = "postgres"};
  if (!text.starts_with('=')) {
    if (item.grantee != "group" && item.grantee != "user") {
      throw Malformed(fmt::format("unrecognized key word: \"{}\"", item.grantee));
    }
    item.grantee = TakeName(text);
    if (item.grantee.empty()) throw Malformed("missing name");
    if (!text.starts_with('=')) throw Malformed("missing \"=\" sign");
  }
  text.remove_prefix(1);
  for (uint16_t last = 0; !text.empty() && (IsLetter(text[0]) || text[0] == '*');
       text.remove_prefix(1)) {
    if (text[0] == '*') {
      item.grantable |= last;
      continue;
    }
    const size_t bit = kLetters.find(text[0]);
    if (bit == std::string_view::npos) {
      throw Malformed(fmt::format("invalid mode character: must be one of \"{}\"", kLetters));
    }
    last = 1 << bit;
    item.privileges |= last;
  }
  if (text.starts_with('/')) {
    text.remove_prefix(1);
    item.grantor = TakeName(text);
    if (item.grantor.empty()) throw Malformed("a name must follow the \"/\" sign");
  }
  if (!TrimSpaces(text).empty())
    throw Malformed("extra garbage at the end of the ACL specification");
  return item;
}

std::string AclItemParts::ToString() const {
  std::string text;
  AppendName(grantee, text);
  text += '=';
  for (size_t bit = 0; bit < kLetters.size(); ++bit) {
    if ((privileges >> bit & 1) != 0) text += kLetters[bit];
    if ((grantable >> bit & 1) != 0) text += '*';
  }
  text += '/';
  AppendName(grantor, text);
  return text;
}

}  // namespace threescore
