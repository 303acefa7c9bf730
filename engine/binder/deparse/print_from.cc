// Printer: what stands in FROM, and references to its columns.
#include <algorithm>
#include <array>

#include "engine/binder/deparse/printer.h"
#include "engine/binder/object_names.h"
#include "engine/types/identifier.h"

namespace threescore::binder {
namespace {

std::string NamesOf(std::span<NamedColumn* const> columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &NamedColumn::name);
  return NameList(names);
}

std::string AliasText(const NamedSource& source, bool lists_columns) {
  return ' ' + QuoteIdentifier(source.name) +
         (lists_columns && !source.columns.empty() ? NamesOf(source.columns) : "");
}

bool IsUnnest(const ast::FunctionTable::Function& function, const UserObject* user) {
  const auto* call = function.call->As<ast::FunctionCall>();
  return call != nullptr && call->name.name == "unnest" && call->arguments.size() == 1 &&
         function.columns.empty() && user == nullptr;
}

}  // namespace

Fragment Printer::Column(const ast::ColumnRef& ref, const ScopeColumn& column) {
  const Type& type = column.value->type;
  if (column.origin.item == nullptr) {
    ++uses_[0];
    std::string name = outer_column ? outer_column(ref, column) : "";
    if (name.empty()) return {QuoteIdentifier(column.name), Form::kColumn, type, column.name};
    return {std::move(name), Form::kColumn, type};
  }
  const NamedSource& source = names.Of(*column.origin.item);
  ++uses_[source.level + 1];
  if (column.origin.index < source.bound.size()) return Column(*source.bound[column.origin.index]);
  return Column({.name = column.name, .type = type, .source = &source});
}

// A column that USING merges has no table's name, so it is spelt out if its own is not enough.
Fragment Printer::Column(const NamedColumn& column) const {
  const NamedSource& source = *column.source;
  const std::string name = QuoteIdentifier(column.name);
  if (column.left == nullptr) {
    const bool is_bare = names.depth() == bare_depth_;
    return {is_bare ? name : QuoteIdentifier(source.name) + '.' + name, Form::kColumn, column.type,
            column.name};
  }
  const ast::Join::Kind kind = source.item->As<ast::Join>()->kind;
  if (!capturing_.contains(column.name) && names.IsUnambiguous(column)) {
    return {name, Form::kColumn, column.type, column.name};
  }
  const auto side = [&](const NamedColumn* each) { return Coerced(Column(*each), column.type); };
  using enum ast::Join::Kind;
  if (kind != kFull) return side(kind == kRight ? column.right : column.left);
  return {fmt::format("COALESCE({}, {})", side(column.left).text, side(column.right).text),
          Form::kEnclosed, column.type};
}

Fragment Printer::WholeRow(const ast::FromItem& table, Type type) {
  const NamedSource& source = names.Of(table);
  ++uses_[source.level + 1];
  return {QuoteIdentifier(source.name) + ".*", Form::kWholeRow, std::move(type)};
}

std::string Printer::FromText(const std::vector<ast::FromItemPtr>& from) {
  std::string text;
  for (const ast::FromItemPtr& item : from) {
    const bool is_first = &item == from.data();
    text += is_first ? layout_.Clause(" FROM ", 2) : ", ";
    layout_.AppendItem(text, SourceText(*item), !is_first, /*must_break=*/false);
  }
  return text;
}

std::string Printer::SourceText(const ast::FromItem& item) {
  return std::visit([&](const auto& node) { return SourceText(node, names.Of(item)); }, item.node);
}

std::string Printer::SourceText(const ast::TableRef& node, const NamedSource& source) {
  const Relation* relation = notes_.sources.at(source.item).relation;
  const std::string& own_name = relation != nullptr ? relation->name : node.name.name;
  const CatalogView& catalog = context_->catalog;
  const bool is_found = relation == nullptr || (catalog.IsVisible(*relation) &&
                                                std::ranges::count(common_tables_, own_name) == 0);
  std::string text = is_found ? QuoteIdentifier(own_name)
                              : QualifiedName(relation->schema, own_name, catalog.database());
  if (!source.item->alias.name.empty() || source.name != own_name || source.has_column_aliases) {
    text += AliasText(source, source.has_column_aliases);
  }
  if (const auto& sample = node.sample) {
    text += fmt::format(" TABLESAMPLE {} ({})", QuoteIdentifier(sample->method.name),
                        Print(*sample->arguments.front()).text);
    if (sample->seed != nullptr) text += " REPEATABLE (" + Print(*sample->seed).text + ')';
  }
  return text;
}

std::string Printer::SourceText(const ast::DerivedTable& node, const NamedSource& source) {
  return (node.lateral ? "LATERAL (" : "(") + Print(*node.query) + ')' +
         AliasText(source, source.has_column_aliases);
}

// `columns` gives other names, unless it is empty.
std::string Printer::DefinitionsText(const ast::FunctionTable::Function& function,
                                     std::span<NamedColumn* const> columns) const {
  std::vector<std::string> definitions;
  definitions.reserve(function.columns.size());
  for (const auto& [name, type] : function.columns) {
    definitions.push_back(
        QuoteIdentifier(columns.empty() ? name : columns[definitions.size()]->name) + ' ' +
        TypeText(BindTypeName(*binding_, type)));
  }
  return '(' + Joined(definitions) + ')';
}

std::string Printer::SourceText(const ast::FunctionTable& node, const NamedSource& source) {
  const size_t uses = UsesOfInnermost();
  const ast::FunctionTable::Function& first = node.functions.front();
  const bool is_plain =
      node.functions.size() == 1 && (first.columns.empty() || !node.with_ordinality);
  const bool is_unnest = !is_plain && std::ranges::all_of(node.functions, [&](const auto& each) {
    return IsUnnest(each, NoteOf(*each.call).function);
  });
  std::vector<std::string> calls;
  for (const ast::FunctionTable::Function& function : node.functions) {
    const auto* call = function.call->As<ast::FunctionCall>();
    const Fragment value = is_unnest ? Argument(*call->arguments[0]) : Print(*function.call);
    // Of the other expressions, the grammar takes only some here.
    const bool is_call = call != nullptr
                             ? !NoteOf(*function.call).is_cast && !value.text.starts_with('(')
                             : function.call->As<ast::Cast>() == nullptr;
    calls.push_back(is_call || is_unnest
                        ? value.text
                        : fmt::format("CAST({} AS {})", value.text, TypeText(value.type)));
    if (!is_plain && !function.columns.empty())
      calls.back() += " AS " + DefinitionsText(function, {});
  }
  std::string text = UsesOfInnermost() != uses ? "LATERAL " : "";
  text += is_plain ? calls.front() : (is_unnest ? "UNNEST(" : "ROWS FROM(") + Joined(calls) + ')';
  if (node.with_ordinality) text += " WITH ORDINALITY";
  if (!is_plain || first.columns.empty()) return text + AliasText(source, /*lists_columns=*/true);
  return text + AliasText(source, /*lists_columns=*/false) + DefinitionsText(first, source.columns);
}

std::string Printer::SourceText(const ast::Join& node, const NamedSource& source) {
  static constexpr std::array kKeywords = {" JOIN ", " LEFT JOIN ", " RIGHT JOIN ", " FULL JOIN "};
  const bool has_condition = node.condition != nullptr || !source.merged.empty();
  const bool is_cross = !has_condition && node.kind == ast::Join::Kind::kInner;
  std::string text = SourceText(*node.left);
  text += layout_.Clause(is_cross ? " CROSS JOIN " : kKeywords.at(static_cast<size_t>(node.kind)),
                         SqlLayout::kSmallStep);
  const std::string right = SourceText(*node.right);
  const bool is_open = layout_.pretty() && names.Of(*node.right).name.empty();
  text += is_open ? '(' + right + ')' : right;
  if (!source.merged.empty()) {
    text += " USING " + NamesOf(source.merged);
    if (!node.using_alias.empty()) text += " AS " + QuoteIdentifier(node.using_alias);
  } else if (!is_cross) {
    const std::string condition = has_condition ? Print(*node.condition).text : "true";
    text += " ON " + (layout_.pretty() ? condition : '(' + condition + ')');
  }
  if (source.name.empty()) return layout_.pretty() ? text : '(' + text + ')';
  return '(' + text + ')' + AliasText(source, source.has_column_aliases);
}

}  // namespace threescore::binder
