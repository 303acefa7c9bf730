// The spelling of paths. ParseJsonPath is in json_path_parse.cc.
#include "engine/types/json/json_path.h"

#include <algorithm>

#include "engine/types/json/jsonb.h"

namespace threescore {
namespace {

using enum PathNode::Kind;

constexpr int kTightest = 6;

struct Spelling {
  PathNode::Kind kind;
  std::string_view text;
  int precedence = kTightest;
};

constexpr Spelling kSpellings[] = {
    {kOr, "||", 0},
    {kAnd, "&&", 1},
    {kEqual, "==", 2},
    {kNotEqual, "!=", 2},
    {kLess, "<", 2},
    {kLessOrEqual, "<=", 2},
    {kGreater, ">", 2},
    {kGreaterOrEqual, ">=", 2},
    {kStartsWith, "starts with", 2},
    {kAdd, "+", 3},
    {kSubtract, "-", 3},
    {kMultiply, "*", 4},
    {kDivide, "/", 4},
    {kModulo, "%", 4},
    {kPlus, "+", 5},
    {kMinus, "-", 5},
    {kRoot, "$"},
    {kCurrent, "@"},
    {kLast, "last"},
    {kAllMembers, ".*"},
    {kAllElements, "[*]"},
    {kType, "type"},
    {kSize, "size"},
    {kAbs, "abs"},
    {kFloor, "floor"},
    {kCeiling, "ceiling"},
    {kDouble, "double"},
    {kKeyValue, "keyvalue"},
    {kDatetime, "datetime"},
};

Spelling Find(PathNode::Kind kind) {
  const Spelling* found = std::ranges::find(kSpellings, kind, &Spelling::kind);
  return found != std::end(kSpellings) ? *found : Spelling{kind};
}

class PathPrinter {
 public:
  explicit PathPrinter(std::string& out) : out_(out) {}

  void Print(const PathNode& node, bool bracketed) {
    const bool is_operator = PrecedenceOf(node.kind) < kTightest || node.kind == kLikeRegex;
    const bool is_number = node.kind == kLiteral && Jsonb(node.text).kind() == JsonKind::kNumber;
    bracketed = is_operator ? bracketed : is_number && !node.steps.empty();
    if (bracketed) out_ += '(';
    is_operator ? PrintOperator(node) : PrintOther(node);
    if (bracketed) out_ += ')';
    for (const PathNode& step : node.steps) PrintOther(step);
  }

 private:
  void PrintOperator(const PathNode& node) {
    const auto print_operand = [&](const PathNode& operand) {
      Print(operand, PrecedenceOf(operand.kind) <= PrecedenceOf(node.kind));
    };
    if (node.kind == kLikeRegex) {
      print_operand(node.arguments[0]);
      AppendJsonString(node.text, out_ += " like_regex ");
      if (!node.flags.empty()) AppendJsonString(node.flags, out_ += " flag ");
      return;
    }
    if (node.arguments.size() == 2) {
      print_operand(node.arguments[0]);
      ((out_ += ' ') += SpellingOf(node.kind)) += ' ';
    } else {
      out_ += SpellingOf(node.kind);
    }
    print_operand(node.arguments.back());
  }

  void PrintArguments(const PathNode& node, std::string_view before, std::string_view between,
                      std::string_view after) {
    out_ += before;
    for (const PathNode& argument : node.arguments) {
      if (&argument != node.arguments.data()) out_ += between;
      Print(argument, /*bracketed=*/false);
    }
    out_ += after;
  }

  void PrintLevels(const PathNode& node) {
    const auto level = [](uint32_t number) {
      return number == PathNode::kLastLevel ? "last" : std::to_string(number);
    };
    out_ += ".**";
    if (node.first_level == 0 && node.last_level == PathNode::kLastLevel) return;
    out_ += '{' + level(node.first_level);
    if (node.last_level != node.first_level) out_ += " to " + level(node.last_level);
    out_ += '}';
  }

  void PrintOther(const PathNode& node) {
    switch (node.kind) {
      case kNot:
        return PrintArguments(node, "!(", "", ")");
      case kIsUnknown:
        return PrintArguments(node, "(", "", ") is unknown");
      case kExists:
        return PrintArguments(node, "exists (", "", ")");
      case kFilter:
        return PrintArguments(node, "?(", "", ")");
      case kSubscripts:
        return PrintArguments(node, "[", ",", "]");
      case kRange:
        return PrintArguments(node, "", " to ", "");
      case kLiteral:
        return AppendJsonbText(Jsonb(node.text), out_);
      case kVariable:
        return AppendJsonString(node.text, out_ += '$');
      case kKey:
        return AppendJsonString(node.text, out_ += '.');
      case kDescendants:
        return PrintLevels(node);
      default:
        if (node.kind >= kType) out_ += '.';
        out_ += SpellingOf(node.kind);
        if (node.kind >= kType) PrintArguments(node, "(", "", ")");
    }
  }

  std::string& out_;
};

}  // namespace

std::string_view SpellingOf(PathNode::Kind kind) { return Find(kind).text; }
int PrecedenceOf(PathNode::Kind kind) { return Find(kind).precedence; }

void AppendJsonPath(const JsonPath& path, std::string& out) {
  if (path.strict) out += "strict ";
  PathPrinter(out).Print(path.root, /*bracketed=*/true);
}

}  // namespace threescore
