#include "engine/planner/physical/exact_patterns.h"

#include <algorithm>

#include "engine/types/scan.h"

namespace threescore::planner {
namespace {

std::optional<std::string> OnlyMatchOfLike(std::string_view pattern) {
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' || pattern[i] == '_') return std::nullopt;
    if (pattern[i] == '\\') ++i;
    if (i == pattern.size()) return std::nullopt;
    text += pattern[i];
  }
  return text;
}

bool TakeEnds(std::string_view& text, char first, char last) {
  if (!text.starts_with(first) || !text.ends_with(last)) return false;
  text = text.substr(1, text.size() - 2);
  return true;
}

std::optional<std::string> OnlyMatchOfRegex(std::string_view pattern) {
  if (!TakeEnds(pattern, '^', '$')) return std::nullopt;
  TakeEnds(pattern, '(', ')');
  const auto is_plain = [](char c) { return IsLetter(c) || IsDigit(c) || c == '_'; };
  return std::ranges::all_of(pattern, is_plain) ? std::optional(std::string(pattern))
                                                : std::nullopt;
}

}  // namespace

std::optional<std::string> OnlyMatch(const Expr& term, ColumnId column) {
  if (term.kind != ExprKind::kCall || term.arguments.size() != 2) return std::nullopt;
  const Expr* text = term.arguments[0].get();
  while (text->kind == ExprKind::kCall && KeepsVector(*text->function))
    text = text->arguments[0].get();
  const Expr& pattern = *term.arguments[1];
  if (text->kind != ExprKind::kColumn || text->column != column || !IsText(text->type.id) ||
      !EqualsAsHeld(term.arguments[0]->type) || pattern.kind != ExprKind::kConstant ||
      pattern.value.is_null()) {
    return std::nullopt;
  }
  if (term.function->name == "~~") return OnlyMatchOfLike(pattern.value.string());
  return term.function->name == "~" ? OnlyMatchOfRegex(pattern.value.string()) : std::nullopt;
}

}  // namespace threescore::planner
