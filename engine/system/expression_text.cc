#include "engine/system/expression_text.h"

#include <algorithm>
#include <cctype>

#include "engine/binder/binder.h"
#include "engine/binder/syntax.h"
#include "engine/catalog/user_types.h"
#include "engine/parser/parser.h"
#include "engine/types/bit_string.h"

namespace threescore {
namespace {

using LiteralKind = ast::Literal::Kind;

std::string Quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

std::string UpperCase(std::string_view word) {
  std::string upper(word);
  for (char& c : upper) c = std::toupper(static_cast<unsigned char>(c));
  return upper;
}

const ast::Literal* StringIn(const ast::Expr& expr) {
  const auto* literal = expr.As<ast::Literal>();
  return literal != nullptr && literal->kind == LiteralKind::kString ? literal : nullptr;
}

class Printer {
 public:
  Printer(const StoredExpression& stored, const Relation& table, const CatalogView& catalog)
      : stored_(stored), table_(table), catalog_(catalog) {}

  std::string Text(const ast::ExprPtr& expr) const {
    return std::visit([&](const auto& node) { return this->Text(node); }, expr->node);
  }

  // Bare only if that reads back with the same type.
  std::string Constant(const std::string& literal, const Type& type) const {
    const FormatSettings& format = stored_.format;
    const bool is_interval = type.id == TypeId::kInterval;
    if (type.id == TypeId::kRegtype) return Quoted(literal) + "::regtype";
    const auto frozen =
        std::ranges::find_if(stored_.objects.literals, [&](const NamedLiteral& each) {
          return each.type == type.WithoutDomain().oid() && each.text == literal;
        });
    const Value value = frozen != stored_.objects.literals.end()
                            ? frozen->value
                            : ParseText(is_interval ? type : type.Unconstrained(), literal, format);
    if (type.id == TypeId::kBool) return value.integer() != 0 ? "true" : "false";
    std::string text;
    AppendText(type, value, format, text);
    const bool bare =
        type.id == TypeId::kInt4 || (type == TypeId::kNumeric && text.find('.') != text.npos);
    if (bare && text[0] != '-') return text;
    return Quoted(text) + "::" + (type == TypeId::kBpchar ? "bpchar" : type.ToString());
  }

 private:
  std::string List(std::span<const ast::ExprPtr> items, std::string_view joint = ", ") const {
    std::string text;
    for (const ast::ExprPtr& item : items) {
      if (!text.empty()) text += joint;
      text += Text(item);
    }
    return text;
  }

  // Of a function or collation, which may have been renamed.
  const std::string& CurrentName(ObjectClass object_class, const ast::QualifiedName& name) const {
    for (const NamedObject& object : stored_.objects.objects) {
      if (object == NamedObject{object_class, name.schema, name.name, object.oid})
        return FindObject(catalog_.database(), object.oid)->name;
    }
    return name.name;
  }

  static const char* Not(bool negated) { return negated ? "NOT " : ""; }

  std::string Text(const ast::Literal& node) const {
    if (node.kind == LiteralKind::kNull) return "NULL";
    if (node.kind == LiteralKind::kString) return Quoted(node.text);
    if (node.kind == LiteralKind::kBitString) return Quoted(ParseBits(node.text)) + "::\"bit\"";
    if (node.kind == LiteralKind::kBoolean) return node.text;
    if (node.kind == LiteralKind::kInteger) return Constant(node.text, TypeId::kInt4);
    const bool is_bigint =
        node.text.find_first_of(".eE") == node.text.npos && node.text.size() < 19;
    return Constant(node.text, is_bigint ? TypeId::kInt8 : TypeId::kNumeric);
  }
  std::string Text(const ast::ColumnRef& node) const {
    const auto name_of = [&](const auto& column) {
      return QuoteIdentifier(std::ranges::find(table_.columns, column.id, &Field::id)->name);
    };
    std::string text;
    for (const auto& column : stored_.columns) {
      if (!node.star && column.name != node.names.back()) continue;
      text += (text.empty() ? "" : ", ") + name_of(column);
    }
    return text;
  }
  std::string Text(const ast::Operator& node) const {
    return fmt::format("({}{} {})", node.left != nullptr ? Text(node.left) + " " : "",
                       node.name.name, Text(node.right));
  }
  std::string Text(const ast::Logical& node) const {
    using enum ast::Logical::Kind;
    return fmt::format("({}{})", Not(node.kind == kNot),
                       List(node.arguments, node.kind == kAnd ? " AND " : " OR "));
  }
  std::string Text(const ast::FunctionCall& node) const {
    std::span arguments = node.arguments;
    std::string first;
    if (const ast::Literal* literal = binder::RelationArgument(node)) {
      const ast::QualifiedName name = ParseQualifiedName(literal->text);
      const Relation& relation = *catalog_.FindRelation(stored_.OidOf(name.schema, name.name));
      arguments = arguments.subspan(1);
      first =
          Quoted(catalog_.DisplayName(relation)) + "::regclass" + (arguments.empty() ? "" : ", ");
    }
    std::string rest;
    for (size_t left = arguments.size(); const ast::ExprPtr& argument : arguments) {
      const std::vector<std::string>& names = node.argument_names;
      if (left == 1 && node.variadic) rest += "VARIADIC ";
      if (left <= names.size()) rest += QuoteIdentifier(names[names.size() - left]) + " => ";
      rest += Text(argument) + (--left > 0 ? ", " : "");
    }
    return fmt::format("{}({}{})", QuoteIdentifier(CurrentName(ObjectClass::kFunction, node.name)),
                       first, rest);
  }
  std::string Text(const ast::ValueFunction& node) const {
    return UpperCase(node.name) + (node.precision < 0 ? "" : fmt::format("({})", node.precision));
  }
  std::string Text(const ast::Choice& node) const {
    return fmt::format("{}({})", UpperCase(binder::KeywordOf(node.kind)), List(node.arguments));
  }
  std::string Text(const ast::Case& node) const {
    std::string text = node.operand != nullptr ? "\nCASE " + Text(node.operand) : "\nCASE";
    for (const auto& [condition, result] : node.whens) {
      text += fmt::format("\n    WHEN {} THEN {}", Text(condition), Text(result));
    }
    return text + "\n    ELSE " + (node.otherwise ? Text(node.otherwise) : "NULL") + "\nEND";
  }
  Type TypeOf(const ast::TypeName& name) const {
    for (const NamedObject& object : stored_.objects.objects) {
      if (object != NamedObject{ObjectClass::kType, name.name.schema, name.name.name, object.oid})
        continue;
      const Type type = FindType(catalog_.database(), object.oid).value();
      return name.is_array ? Type::ArrayOf(type) : type;
    }
    return BindTypeName(name, catalog_);
  }
  std::string Text(const ast::Cast& node) const {
    const Type type = TypeOf(node.type);
    if (const ast::Literal* literal = StringIn(*node.argument))
      return Constant(literal->text, type);
    return fmt::format("({})::{}", Text(node.argument), type.ToString());
  }
  std::string Text(const ast::Collate& node) const {
    return fmt::format("({} COLLATE {})", Text(node.argument),
                       QuoteIdentifier(CurrentName(ObjectClass::kCollation, node.collation)));
  }
  std::string Text(const ast::IsTest& node) const {
    constexpr const char* kWords[] = {"NULL", "TRUE", "FALSE", "UNKNOWN"};
    return fmt::format("({} IS {}{})", Text(node.argument), Not(node.negated),
                       kWords[static_cast<int>(node.kind)]);
  }
  std::string Text(const ast::IsDistinct& node) const {
    return fmt::format("({} IS {}DISTINCT FROM {})", Text(node.left), Not(node.negated),
                       Text(node.right));
  }
  std::string Text(const ast::Between& node) const {
    return fmt::format("({} {}BETWEEN {}{} AND {})", Text(node.argument), Not(node.negated),
                       node.symmetric ? "SYMMETRIC " : "", Text(node.low), Text(node.high));
  }
  std::string Text(const ast::InList& node) const {
    return fmt::format("({} {}IN ({}))", Text(node.argument), Not(node.negated), List(node.items));
  }
  std::string Text(const ast::ArrayComparison& node) const {
    return fmt::format("({} {} {} ({}))", Text(node.left), node.op.name, node.all ? "ALL" : "ANY",
                       Text(node.array));
  }
  std::string Text(const ast::Row& node) const { return "ROW(" + List(node.items) + ")"; }
  std::string Text(const ast::Array& node) const { return "ARRAY[" + List(node.items) + "]"; }
  std::string Text(const ast::Indirection& node) const {
    using enum ast::Indirection::Step::Kind;
    const auto bound = [&](const ast::ExprPtr& expr) { return expr != nullptr ? Text(expr) : ""; };
    std::string text = '(' + Text(node.argument) + ')';
    for (const ast::Indirection::Step& step : node.steps) {
      if (step.kind == kIndex) text += '[' + bound(step.upper) + ']';
      if (step.kind == kSlice) text += '[' + bound(step.lower) + ':' + bound(step.upper) + ']';
      if (step.kind == kField) text += '.' + QuoteIdentifier(step.field);
      if (step.kind == kAllFields) text += ".*";
    }
    return text;
  }
  // Parameters, subqueries and DEFAULT, which are never stored.
  std::string Text(const auto&) const {
    throw SqlError(SqlState::kDataCorrupted, "table \"{}\" has a malformed expression",
                   table_.name);
  }

  const StoredExpression& stored_;
  const Relation& table_;
  const CatalogView& catalog_;
};

}  // namespace

std::string ExpressionText(const StoredExpression& expression, const Relation& table,
                           const CatalogView& catalog) {
  const Printer printer(expression, table, catalog);
  const ast::ExprPtr root = ast::ExpressionFromBytes(expression.tree);
  const ast::Literal* literal = StringIn(*root);
  return literal != nullptr
             ? printer.Constant(literal->text, CurrentType(expression.type, catalog.database()))
             : printer.Text(root);
}

}  // namespace threescore
