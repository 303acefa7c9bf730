// Prints docs/function-reference.md, from the registry.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "engine/functions/registry.h"

namespace threescore {
namespace {

constexpr std::string_view kIntroduction = R"(# Function reference

Every built-in function and operator, with its argument and result types. Each does what
[PostgreSQL 15's manual](https://www.postgresql.org/docs/15/functions.html) says, apart from the
[known differences](differences.md). [Types and functions](functions.md) has the forms that are
syntax, such as comparisons, `CASE` and casts.

This page is generated: `build/function_reference > docs/function-reference.md`.
)";

std::string NameOf(const Type& type) {
  if (type.id == TypeId::kArray && type.children) return NameOf(type.element()) + "[]";
  const TypeInfo& info = InfoOf(type.id);
  return std::string(info.sql_name.find(' ') == std::string_view::npos ? info.sql_name : info.name);
}

std::string ResultOf(const Type& type) {
  if (type.id != TypeId::kRecord || type.children == nullptr) return NameOf(type);
  std::string fields;
  for (size_t i = 0; i < type.children->size(); ++i) {
    fields +=
        fmt::format("{}{} {}", i > 0 ? ", " : "", type.field_name(i), NameOf((*type.children)[i]));
  }
  return '(' + fields + ')';
}

// Of the first `count` arguments. Those with a default are in brackets.
std::string ArgumentsOf(const Signature& function, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    std::string argument = NameOf(function.arguments[i]);
    if (!function.argument_names.empty()) argument.insert(0, function.argument_names[i] + ' ');
    if (i + function.defaults.size() >= function.arguments.size())
      argument = fmt::format("[{}]", argument);
    text += (i > 0 ? ", " : "") + argument;
  }
  return function.variadic ? text + ", ..." : text;
}

bool IsOperator(const Signature& function) { return std::isalpha(function.name[0]) == 0; }

std::string CallOf(const Signature& function) {
  const std::vector<Type>& arguments = function.arguments;
  if (!IsOperator(function))
    return fmt::format("{}({})", function.name, ArgumentsOf(function, arguments.size()));
  return fmt::format("{}{} {}", arguments.size() == 2 ? NameOf(arguments[0]) + ' ' : "",
                     function.name, NameOf(arguments.back()));
}

std::string CallOf(const AggregateFunction& function) {
  using enum AggregateFunction::Kind;
  const size_t count = function.arguments.size();
  if (function.kind == kPlain && count == 0) return function.name + "(*)";
  if (function.kind == kPlain || function.kind == kWindow) return CallOf(Signature(function));
  const bool is_hypothetical = function.kind == kHypothetical;
  const std::string direct = ArgumentsOf(function, is_hypothetical ? 1 : count - 1);
  return fmt::format("{}({}) WITHIN GROUP (ORDER BY {})", function.name, direct,
                     is_hypothetical ? direct : NameOf(function.arguments.back()));
}

// One row for each name that has overloads which `belongs` keeps.
template <typename Function>
void PrintSection(std::string_view title,
                  std::span<const Function* const> (FunctionRegistry::*overloads)(std::string_view)
                      const,
                  const auto& belongs) {
  const FunctionRegistry& registry = FunctionRegistry::Get();
  fmt::print("\n## {}\n\n| Name | Forms |\n|---|---|\n", title);
  for (const std::string_view name : registry.Names()) {
    std::vector<std::string> forms;
    for (const Function* function : (registry.*overloads)(name)) {
      if (function->internal || !belongs(*function)) continue;
      forms.push_back(fmt::format("`{}` → `{}`", CallOf(*function), ResultOf(function->result)));
    }
    if (forms.empty()) continue;
    std::ranges::sort(forms);
    std::string row = fmt::format("`{}`\t{}", name, forms[0]);
    for (const std::string& form : std::span(forms).subspan(1)) row += "<br>" + form;
    fmt::print("| ");
    for (const char c : row)
      fmt::print("{}", c == '|' ? "\\|" : c == '\t' ? " | " : std::string(1, c));
    fmt::print(" |\n");
  }
}

}  // namespace
}  // namespace threescore

int main() try {
  using namespace threescore;
  const auto is_window = [](const AggregateFunction& f) {
    return f.kind == AggregateFunction::Kind::kWindow;
  };
  fmt::print("{}", kIntroduction);
  PrintSection("Operators", &FunctionRegistry::Scalars, IsOperator);
  PrintSection("Scalar functions", &FunctionRegistry::Scalars, std::not_fn(IsOperator));
  PrintSection("Aggregates", &FunctionRegistry::Aggregates, std::not_fn(is_window));
  PrintSection("Window functions", &FunctionRegistry::Aggregates, is_window);
  PrintSection("Set-returning functions", &FunctionRegistry::TableFunctions,
               [](const auto&) { return true; });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "function_reference: %s\n", error.what());
  return 1;
}
