#include "engine/binder/syntax.h"

#include <algorithm>
#include <array>
#include <optional>

#include "engine/base/serial.h"

namespace threescore::binder {
namespace {

// The operand that may be written before the node's own token, or null.
struct LeadingOperand {
  const ast::Expr* operator()(const ast::Logical& node) const { return node.arguments[0].get(); }
  const ast::Expr* operator()(const auto& node) const {
    if constexpr (requires { node.left; }) return node.left.get();
    if constexpr (requires { node.argument; }) return node.argument.get();
    return nullptr;
  }
};

struct FoundName {
  std::string_view name;
  bool is_weak = true;  // Gives way to the type of a cast around it.
};

struct Namer {
  static FoundName Strong(std::string_view name) { return {name, false}; }
  FoundName NameOf(const ast::Expr& expr) const { return std::visit(*this, expr.node); }
  FoundName StrongOr(const ast::ExprPtr& inner, std::string_view weak) const {
    const FoundName found = inner != nullptr ? NameOf(*inner) : FoundName();
    return found.is_weak ? FoundName{weak} : found;
  }

  FoundName operator()(const ast::ColumnRef& node) const {
    return node.names.empty() ? FoundName() : Strong(node.names.back());
  }
  FoundName operator()(const ast::FunctionCall& node) const { return Strong(node.name.name); }
  FoundName operator()(const ast::ValueFunction& node) const { return Strong(node.name); }
  FoundName operator()(const ast::Choice& node) const { return Strong(KeywordOf(node.kind)); }
  FoundName operator()(const ast::GroupingCall& /*node*/) const { return Strong("grouping"); }
  FoundName operator()(const ast::Row& /*node*/) const { return Strong("row"); }
  FoundName operator()(const ast::Array& /*node*/) const { return Strong("array"); }
  FoundName operator()(const ast::Indirection& node) const {
    for (auto step = node.steps.rbegin(); step != node.steps.rend(); ++step) {
      if (!step->field.empty()) return Strong(step->field);
    }
    return NameOf(*node.argument);
  }
  FoundName operator()(const ast::Collate& node) const { return NameOf(*node.argument); }
  FoundName operator()(const ast::Case& node) const { return StrongOr(node.otherwise, "case"); }
  FoundName operator()(const ast::Cast& node) const {
    return StrongOr(node.argument, node.type.name.name);
  }
  FoundName operator()(const ast::Subquery& node) const {
    if (node.kind == ast::Subquery::Kind::kScalar) return Strong(subqueries.at(&node));
    if (node.kind == ast::Subquery::Kind::kExists) return Strong("exists");
    return node.kind == ast::Subquery::Kind::kArray ? Strong("array") : FoundName();
  }
  FoundName operator()(const auto& /*node*/) const { return {}; }

  const SubqueryNames& subqueries;
};

template <typename T>
bool Same(const T& a, const T& b);

template <typename Node, typename Member>
bool SameMember(const Node& node, const Member& a, const Member& b) {
  if constexpr (requires { &node.offset == &a; } && std::is_same_v<Member, int>) {
    if (&node.offset == &a) return true;
  }
  return Same(a, b);
}

template <typename T>
bool Same(const T& a, const T& b) {
  if constexpr (kIsInstanceOf<T, std::vector>) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), Same<typename T::value_type>);
  } else if constexpr (kIsInstanceOf<T, std::shared_ptr> || kIsInstanceOf<T, std::optional>) {
    return a && b ? Same(*a, *b) : !a && !b;
  } else if constexpr (kIsInstanceOf<T, std::variant>) {
    const auto same = [&]<typename Node>(const Node& node) {
      return Same(node, std::get<Node>(b));
    };
    return a.index() == b.index() && std::visit(same, a);
  } else if constexpr (std::is_empty_v<T>) {
    return true;
  } else if constexpr (requires { T::Fields(a); }) {
    const auto left = T::Fields(a), right = T::Fields(b);
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return (SameMember(a, std::get<I>(left), std::get<I>(right)) && ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(left)>>());
  } else {
    return a == b;
  }
}

}  // namespace

int StartOffset(const ast::Expr& expr) {
  const ast::Expr* leading = std::visit(LeadingOperand(), expr.node);
  const int inner = leading != nullptr ? StartOffset(*leading) : -1;
  if (inner < 0) return expr.offset;
  // A cast of a string is a constant, and stands where the string does.
  const auto* literal = leading->As<ast::Literal>();
  const bool is_constant = expr.As<ast::Cast>() != nullptr && literal != nullptr &&
                           literal->kind == ast::Literal::Kind::kString;
  return expr.offset < 0 || is_constant ? inner : std::min(inner, expr.offset);
}

std::string DefaultColumnName(const ast::Expr& expr, const SubqueryNames& subqueries) {
  const std::string_view name = Namer{subqueries}.NameOf(expr).name;
  return std::string(name.empty() ? "?column?" : name);
}

bool SameSyntax(const ast::Expr& a, const ast::Expr& b) { return Same(a, b); }

std::string Dotted(const ast::QualifiedName& name) {
  std::string text;
  for (const std::string* part : {&name.database, &name.schema}) {
    if (!part->empty()) text += *part + '.';
  }
  return text + name.name;
}

std::string_view KeywordOf(ast::Choice::Kind kind) {
  static constexpr std::array kKeywords = {"coalesce", "nullif", "greatest", "least"};
  return kKeywords.at(static_cast<size_t>(kind));
}

}  // namespace threescore::binder
