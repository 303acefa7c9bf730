// Binds each kind of stored SQL again, taking notes, and has the Printer print it.
#include "engine/binder/deparse.h"

#include <algorithm>

#include "engine/binder/deparse/printer.h"
#include "engine/binder/expressions.h"
#include "engine/binder/object_names.h"
#include "engine/binder/query.h"
#include "engine/binder/sql_functions.h"
#include "engine/binder/stored_text.h"
#include "engine/catalog/user_types.h"
#include "engine/types/identifier.h"

namespace threescore {
namespace {

using namespace binder;

constexpr Clause kStoredExpression{"stored expressions"};

// These forms are read back the same under any settings.
Environment EnvironmentFor(const PrintContext& context) {
  return {.format = {.time_zone = context.format.time_zone, .names = context.format.names}};
}

// One stored text, open for binding and then for printing.
class Printing {
 public:
  Printing(StoredText text, const PrintContext& context, bool breaks_lines = true, int margin = 0)
      : text_(std::move(text)),
        environment_(EnvironmentFor(context)),
        bind_context_{context.catalog, environment_,
                      context.cancellation ? *context.cancellation : never_cancelled_},
        binding_(bind_context_),
        open_(binding_, /*owner=*/0, text_),
        printer_(&binding_, notes_, &context, [&] {
          SqlLayout layout(context.pretty, breaks_lines, context.wrap_column);
          layout.margin = margin;
          return layout;
        }()) {
    binding_.notes = &notes_;
    binding_.inlines_calls = false;
  }

  const StoredText& text() const { return text_; }
  Binding& binding() { return binding_; }
  Printer& printer() { return printer_; }

  // Over a row of `columns`. An untyped literal, or a row of them, is read as `type`.
  void BindExpression(const StoredExpression& stored, std::span<const Field> columns,
                      const Type& type) {
    Scope scope(binding_, nullptr);
    scope.clause = &kStoredExpression;
    ScopeTable& table = scope.tables.emplace_back(ScopeTable{stored.table_name});
    scope.entries.push_back({&table});
    for (const auto& [name, id] : stored.columns) {
      const Field& field = *std::ranges::find(columns, id, &Field::id);
      table.columns.push_back(
          {.name = name, .value = binding_.NewColumn(field.type, name).Ref(), .field = id});
    }
    const Operand value = BindExpr(scope, *stored.syntax.tree());
    if (!IsPolymorphic(type) && type.id != TypeId::kUnknown) {
      TryCoerce(binding_, value, type, CastContext::kAssignment);
    }
  }

  void NameColumnsOf(const Relation& table) {
    printer_.outer_column = [&table](const ast::ColumnRef& /*ref*/, const ScopeColumn& column) {
      const auto field = std::ranges::find(table.columns, column.field, &Field::id);
      return QuoteIdentifier(field != table.columns.end() ? field->name : table.name);
    };
  }

  std::string Print(const ast::Expr& syntax) {
    return SqlLayout::Finish(printer_.Print(syntax).text);
  }

 private:
  const StoredText text_;
  const Environment environment_;
  const Cancellation never_cancelled_;
  const BindContext bind_context_;
  SyntaxNotes notes_;
  Binding binding_;
  const OpenText open_;
  Printer printer_;
};

Type CurrentType(const Type& type, const PrintContext& context) {
  return CurrentType(type, context.catalog.database());
}

}  // namespace

std::string ConstantText(const Type& type, const Value& value, const PrintContext& context) {
  return Printing({}, context).printer().Constant(type, value).text;
}

std::string QualifiedName(Oid schema, std::string_view name, const Database& database) {
  const Schema& found = *database.schemas.Find(schema);
  return (found.is_temporary() ? "pg_temp" : QuoteIdentifier(found.name)) + '.' +
         QuoteIdentifier(name);
}

std::string CollationText(const Collation* collation, const CatalogView& catalog) {
  const Database& database = catalog.database();
  const UserObject* object = collation ? FindObject(database, collation->oid) : nullptr;
  const std::string name = object ? object->name : collation ? collation->name : "default";
  const Oid own_schema = object != nullptr ? object->schema : kPgCatalogOid;
  for (const Oid schema : SchemasFor({.name = name}, ObjectClass::kCollation, catalog)) {
    if (schema == own_schema) return QuoteIdentifier(name);
    const bool is_hidden =
        schema == kPgCatalogOid
            ? std::ranges::count(BuiltInCollations(), name, &Collation::name) > 0
            : !FindObjects(database, ObjectClass::kCollation, schema, name).empty();
    if (is_hidden) break;
  }
  return QualifiedName(own_schema, name, database);
}

std::string ExpressionText(const StoredExpression& expression, const Relation& table,
                           const PrintContext& context) {
  Printing printing(StoredText::Of(expression), context);
  const Type own = CurrentType(expression.type, context);
  Type wanted = own;
  for (const ColumnRule& rule : table.rules.columns) {
    if (&rule.value == &expression)
      wanted = std::ranges::find(table.columns, rule.field, &Field::id)->type;
  }
  // The column says what the literals of a row are.
  printing.BindExpression(expression, table.columns,
                          (own.id == TypeId::kRecord ? wanted : own).WithoutDomain());
  printing.NameColumnsOf(table);
  const Fragment value = printing.printer().Print(*expression.syntax.tree());
  // The cast to the column's type is not shown, but its parentheses are.
  const bool is_cast = own.oid() != wanted.oid() || own.typmod != wanted.typmod;
  const SqlLayout layout(context.pretty && is_cast, /*breaks_lines=*/true, context.wrap_column);
  return SqlLayout::Finish(layout.Operand(value, Form::kCall));
}

std::string ExpressionText(const StoredExpression& expression, const DomainType& domain,
                           const PrintContext& context) {
  Printing printing(StoredText::Of(expression), context);
  const Field value{1, "value", CurrentType(domain.base, context)};
  const bool is_default = domain.default_value && &*domain.default_value == &expression;
  printing.BindExpression(expression, {&value, 1},
                          is_default ? value.type.WithoutDomain() : Type(TypeId::kBool));
  printing.printer().outer_column = [](const auto&...) { return "VALUE"; };
  return printing.Print(*expression.syntax.tree());
}

std::string DefaultText(const SqlFunction::Input& input, const PrintContext& context) {
  const StoredExpression& expression = input.default_value.value();
  Printing printing(StoredText::Of(expression), context, /*breaks_lines=*/false);
  printing.BindExpression(expression, {}, CurrentType(input.type, context).WithoutDomain());
  return printing.Print(*expression.syntax.tree());
}

IndexKeyText KeyText(const IndexKey& key, const Relation& table, const PrintContext& context) {
  if (!key.expression) {
    return {QuoteIdentifier(std::ranges::find(table.columns, key.field, &Field::id)->name)};
  }
  const StoredExpression& expression = *key.expression;
  Printing printing(StoredText::Of(expression), context);
  const Type type = CurrentType(expression.type, context);
  printing.BindExpression(expression, table.columns, type);
  printing.NameColumnsOf(table);
  const ast::Expr* syntax = expression.syntax.tree().get();
  IndexKeyText text;
  while (const auto* collate = syntax->As<ast::Collate>()) {
    text.collation = CollationText(CollationOf(type).get(), context.catalog);
    syntax = collate->argument.get();
  }
  const Fragment value = printing.printer().Print(*syntax);
  const bool is_call = syntax->As<ast::Choice>() != nullptr ||
                       (syntax->As<ast::FunctionCall>() != nullptr && value.form == Form::kCall &&
                        value.text.ends_with(')') && !value.text.starts_with('('));
  text.expression = SqlLayout::Finish(
      value.form == Form::kColumn || is_call ? value.text : '(' + value.text + ')');
  return text;
}

std::string ViewText(const Relation& view, const PrintContext& context) {
  Printing printing(StoredText::Of(view.definition), context);
  BindTypedQuery(printing.binding(), nullptr, *printing.text().query);
  std::vector<std::string> headings(view.columns.size());
  std::ranges::transform(view.columns, headings.begin(), &Field::name);
  return SqlLayout::Finish(printing.printer().Print(*printing.text().query, headings));
}

std::string ConditionText(std::string_view definition, const PrintContext& context) {
  Printing printing(StoredText::Of(definition), context);
  BindTypedQuery(printing.binding(), nullptr, *printing.text().query);
  return SqlLayout::Finish(printing.printer().PrintCondition(*printing.text().query));
}

std::string BodyText(const UserObject& function, const PrintContext& context) {
  const SqlFunction& definition = *function.As<SqlFunction>();
  StoredText body = StoredText::Of(definition.body);
  const bool is_return = body.is_return;
  Printing printing(std::move(body), context, /*breaks_lines=*/!is_return, /*margin=*/1);
  const StoredText& text = printing.text();
  CheckFunctionBody(printing.binding(), function, *text.query);
  Printer& printer = printing.printer();
  printer.names.Reserve(function.name);
  printer.outer_column = [&](const ast::ColumnRef& ref, const ScopeColumn& column) -> std::string {
    const size_t index = column.origin.index;
    if (index >= definition.inputs.size()) return "";
    const SqlFunction::Input& input = definition.inputs[index];
    if (input.name.empty()) return fmt::format("${}", index + 1);
    const std::string qualifier =
        printer.names.HasTables() ? QuoteIdentifier(function.name) + '.' : "";
    std::string name = qualifier + QuoteIdentifier(input.name);
    if (ref.names.empty() || ref.names.front() != input.name || ref.names.size() + ref.star < 2 ||
        input.name == text.function_name) {
      return name;
    }
    // It is written parameter.field.
    const Type type = CurrentType(input.type, context);
    const std::vector<NamedField> fields = FieldsOf(printing.binding(), type);
    const size_t position = std::ranges::find(fields, column.name, &NamedField::name)->position;
    return fmt::format("({}).{}", name, QuoteIdentifier(type.field_name(position)));
  };
  if (is_return) return "RETURN " + printer.PrintOnlyItem(*text.query);
  return SqlLayout::Finish("BEGIN ATOMIC\n" +
                           printer.Print(*text.query, {}, /*headings_show=*/false) + ";\nEND");
}

}  // namespace threescore
