// Functions that build new strings.
#include <algorithm>

#include "engine/functions/cast_kernels.h"
#include "engine/functions/rowwise.h"
#include "engine/types/utf8.h"
#include "engine/vector/wire_form.h"

namespace threescore {
namespace {

using Text = std::string_view;

void RequireFits(int64_t bytes) {
  if (bytes < (1 << 30) - 4) return;
  throw SqlError(SqlState::kProgramLimitExceeded, "requested length too large");
}

void Join(StringBuilder& out, Text a, Text b) {
  out.Append(a);
  out.Append(b);
}

// The argument that is not text is cast to it.
Vector JoinAny(const Call& call) {
  const Type text = TypeId::kText;
  Vector texts[2];
  for (size_t i = 0; i < 2; ++i) {
    texts[i] = casts::Print({call.arguments.subspan(i, 1), call.argument_types.subspan(i, 1), text,
                             call.rows, call.nulls, call.environment, call.cache});
  }
  return Rowwise<Join>(
      {texts, call.argument_types, text, call.rows, call.nulls, call.environment, call.cache});
}

// Skips NULLs. The separator, if there is one, is the first argument.
template <bool Separated>
Vector Concat(const Call& call) {
  std::vector<Vector> texts;
  texts.reserve(call.arguments.size());
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    texts.push_back(ToText(call.argument_types[i], call.arguments[i], call.environment.format));
  }
  StringBuilder out(call.rows);
  for (size_t row = 0; row < call.rows; out.EndRow(), ++row) {
    Text separator;
    for (const Vector& part : std::span(texts).subspan(Separated)) {
      if (part.IsNull(row)) continue;
      Join(out, separator, part.values<Text>()[row]);
      if (Separated) separator = texts[0].values<Text>()[row];
    }
  }
  Vector result = out.Finish();
  if (Separated) result.nulls = texts[0].nulls;
  return result;
}

void Repeat(StringBuilder& out, Text text, int64_t count) {
  RequireFits(std::ssize(text) * count);
  for (; count > 0 && !text.empty(); --count) out.Append(text);
}

template <bool AtStart>
void Pad(StringBuilder& out, Text text, int64_t length, Text fill) {
  RequireFits(length * 4);
  text = FirstCharacters(text, std::max<int64_t>(length, 0));
  if (!AtStart) out.Append(text);
  if (length > 0 && !fill.empty()) {
    const size_t missing = length - CountCharacters(text), step = CountCharacters(fill);
    Repeat(out, fill, static_cast<int64_t>(missing / step));
    out.Append(FirstCharacters(fill, missing % step));
  }
  if (AtStart) out.Append(text);
}

template <bool AtStart>
void PadWithBlanks(StringBuilder& out, Text text, int64_t length) {
  Pad<AtStart>(out, text, length, "                ");
}

void Replace(StringBuilder& out, Text text, Text from, Text to) {
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != Text::npos;) {
    Join(out, text.substr(0, at), to);
    text.remove_prefix(at + from.size());
  }
  out.Append(text);
}

void Translate(StringBuilder& out, Text text, Text from, Text to) {
  while (!text.empty()) {
    const Text character = text.substr(0, CharacterBytes(text[0]));
    text.remove_prefix(character.size());
    const size_t at = from.find(character);
    if (at == Text::npos) {
      out.Append(character);
    } else {
      const Text passed = FirstCharacters(to, CountCharacters(from.substr(0, at)));
      out.Append(FirstCharacters(to.substr(passed.size()), 1));
    }
  }
}

std::string Reverse(Text text) {
  std::string reversed(text.size(), '\0');
  while (!text.empty()) {
    const size_t bytes = CharacterBytes(text[0]);
    text.copy(&reversed[text.size() - bytes], bytes);
    text.remove_prefix(bytes);
  }
  return reversed;
}

std::string Character(int64_t code_point) {
  if (code_point < 0) {
    throw SqlError(SqlState::kInvalidParameterValue, "character number must be positive");
  }
  if (code_point == 0) {
    throw SqlError(SqlState::kProgramLimitExceeded, "null character not permitted");
  }
  if (code_point > 0x10ffff || (code_point >= 0xd800 && code_point <= 0xdfff)) {
    throw SqlError(SqlState::kProgramLimitExceeded, "requested character {} for encoding: {}",
                   code_point > 0x10ffff ? "too large" : "not valid", code_point);
  }
  std::string text;
  AppendCodePoint(code_point, text);
  return text;
}

template <typename Unsigned>
std::string Hex(int64_t integer) {
  return fmt::format("{:x}", static_cast<Unsigned>(integer));
}

}  // namespace

void RegisterStringFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr int kConcats = kVariadic | kSeesNulls | kStable;
  AddScalars(registry, {
                           {"||", {kText, kText}, kText, Rowwise<Join>},
                           {"||", {kBytea, kBytea}, kBytea, Rowwise<Join>},
                           {"concat", {kAny}, kText, Concat<false>, kConcats},
                           {"concat_ws", {kText, kAny}, kText, Concat<true>, kConcats},
                           {"repeat", {kText, kInt4}, kText, Rowwise<Repeat>},
                           {"lpad", {kText, kInt4}, kText, Rowwise<PadWithBlanks<true>>},
                           {"rpad", {kText, kInt4}, kText, Rowwise<PadWithBlanks<false>>},
                           {"lpad", {kText, kInt4, kText}, kText, Rowwise<Pad<true>>},
                           {"rpad", {kText, kInt4, kText}, kText, Rowwise<Pad<false>>},
                           {"replace", {kText, kText, kText}, kText, Rowwise<Replace>},
                           {"translate", {kText, kText, kText}, kText, Rowwise<Translate>},
                           {"reverse", {kText}, kText, Rowwise<Reverse>, kNeverFails},
                           {"chr", {kInt4}, kText, Rowwise<Character>},
                           {"to_hex", {kInt4}, kText, Rowwise<Hex<uint32_t>>, kNeverFails},
                           {"to_hex", {kInt8}, kText, Rowwise<Hex<uint64_t>>, kNeverFails},
                       });
  // Not as kAny, which would take arrays too.
  for (const TypeId type :
       {kBool, kInt2, kInt4, kInt8, kOid, kFloat4, kFloat8, kNumeric, kDate, kTime, kTimeTz,
        kTimestamp, kTimestampTz, kInterval, kBytea, kUuid, kRecord}) {
    const int traits = IsFloat(type) || type == kTimestampTz || type == kRecord ? kStable : 0;
    AddScalars(registry, {{"||", {kText, type}, kText, JoinAny, traits},
                          {"||", {type, kText}, kText, JoinAny, traits}});
  }
}

}  // namespace threescore
