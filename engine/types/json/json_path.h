// The SQL/JSON path language as a tree. A jsonpath value is held as the text that it was read from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace threescore {

// An expression, a predicate, or one of the steps that follow them.
struct PathNode {
  enum class Kind : uint8_t {
    // Predicates.
    kOr,
    kAnd,
    kEqual,
    kNotEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kStartsWith,
    kLikeRegex,  // `text` is the pattern.
    kNot,
    kIsUnknown,
    kExists,
    // Expressions.
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kModulo,
    kPlus,
    kMinus,
    kLiteral,   // `text` is a jsonb scalar.
    kVariable,  // `text` is the name.
    kRoot,
    kCurrent,
    kLast,
    // Steps.
    kKey,  // `text` is the key.
    kAllMembers,
    kAllElements,
    kSubscripts,  // Each argument is an index, or a kRange of two.
    kRange,
    kDescendants,
    kFilter,
    // Steps that are methods.
    kType,
    kSize,
    kAbs,
    kFloor,
    kCeiling,
    kDouble,
    kKeyValue,
    kDatetime,  // An argument is the template.
  };
  static constexpr uint32_t kLastLevel = UINT32_MAX;

  bool is_predicate() const { return kind <= Kind::kExists; }

  Kind kind = Kind::kRoot;
  std::vector<PathNode> arguments;
  std::string text;
  std::string flags;                                  // Of kLikeRegex.
  uint32_t first_level = 0, last_level = kLastLevel;  // Of kDescendants.
  std::vector<PathNode> steps;
};

struct JsonPath {
  bool strict = false;
  PathNode root;
};

// Of an operator or a method; otherwise empty.
std::string_view SpellingOf(PathNode::Kind kind);
// How tightly an operator holds its operands.
int PrecedenceOf(PathNode::Kind kind);

// Throws 42601, and 54001 if it nests too deeply.
JsonPath ParseJsonPath(std::string_view text);
void AppendJsonPath(const JsonPath& path, std::string& out);

}  // namespace threescore
