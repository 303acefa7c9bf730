// Pieces of SQL text, and PostgreSQL's way of putting them together: parentheses and line breaks.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/types/type.h"

namespace threescore::binder {

// What decides whether an expression needs parentheses.
enum class Form : uint8_t {
  kColumn,
  kWholeRow,
  kConstant,
  kCall,
  kPath,      // a[1], (a).b
  kEnclosed,  // Any other that ends where it seems to, such as CASE or a cast.
  kSum,       // a + b, a - b
  kProduct,   // a * b, a / b, a % b
  kSubquery,  // A scalar one.
  kTest,      // Other operators and subqueries, and IS.
  kNot,
  kAnd,
  kOr,
  kLoose,  // ANY, COLLATE and the like, which are always put in parentheses.
};

struct Fragment {
  std::string text;
  Form form = Form::kEnclosed;
  Type type;
  std::string bare;  // A constant without its type, or a column's name alone and unquoted.
};

std::string Joined(std::span<const std::string> texts, std::string_view joint = ", ");
std::string Joined(std::span<const Fragment> fragments, std::string_view joint = ", ");
// "(a, b)", quoted where need be.
std::string NameList(std::span<const std::string> names);

class SqlLayout {
 public:
  static constexpr int kStep = 8, kSmallStep = 4;

  SqlLayout(bool pretty, bool breaks_lines, int wrap_column)
      : pretty_(pretty), breaks_lines_(breaks_lines), wrap_column_(wrap_column) {}

  bool pretty() const { return pretty_; }
  bool breaks_lines() const { return breaks_lines_; }

  // An operator with its operands, in parentheses unless the layout is pretty.
  Fragment Operation(std::string text, Form form, Type type = TypeId::kBool) const;
  // One operand of such a form; in parentheses if the layout is pretty and it needs them.
  std::string Operand(const Fragment& operand, Form parent, bool is_left = false) const;
  // `form` is kAnd or kOr.
  Fragment Chain(std::span<const Fragment> terms, Form form) const;

  // Moves the margin by `before`, starts a line `inset` to the right of it, and moves it by
  // `after`.
  std::string Line(int before = 0, int after = 0, int inset = 0);
  // A keyword such as " WHERE ", which hangs out to the left of the margin.
  std::string Clause(std::string_view keyword, int inset) {
    return Line(-kStep, kStep, inset).append(keyword);
  }
  // Adds an item of a select list or of FROM to `text`, on a line of its own if it does not fit.
  void AppendItem(std::string& text, std::string_view item, bool may_break, bool must_break);
  int margin = 0;

  // Text that has lines must go through this once, at the end.
  static std::string Finish(std::string_view text);

 private:
  bool pretty_, breaks_lines_;
  int wrap_column_;
};

}  // namespace threescore::binder
