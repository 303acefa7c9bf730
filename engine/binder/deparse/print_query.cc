// Printer: queries and their clauses, but for FROM.
#include <algorithm>
#include <array>
#include <bit>

#include "engine/binder/deparse/printer.h"
#include "engine/types/identifier.h"

namespace threescore::binder {
namespace {

constexpr std::string_view kNoName = "?column?";
// A longer item of the select list is not repeated as a key, but named by its position.
constexpr size_t kMaxRepeatedBytes = 4000;

using KeySets = std::vector<std::vector<size_t>>;

// What the parser makes of ROLLUP and of CUBE over so many keys.
KeySets RollupOf(size_t keys) {
  KeySets sets(1);
  for (size_t key = 0; key < keys; ++key)
    sets.emplace_back(std::vector(sets.back())).push_back(key);
  return sets;
}

KeySets CubeOf(size_t keys) {
  KeySets sets(1);
  for (size_t key = 0; key < keys; ++key) {
    for (size_t i = 0, count = sets.size(); i < count; ++i) {
      sets.emplace_back(std::vector(sets[i])).push_back(key);
    }
  }
  return sets;
}

std::string Unenclosed(const std::string& list) { return list.substr(1, list.size() - 2); }

bool AreDefaultHeadings(std::span<const std::string> headings) {
  for (size_t i = 0; i < headings.size(); ++i) {
    if (headings[i] != fmt::format("column{}", i + 1)) return false;
  }
  return true;
}

}  // namespace

const ast::Expr* Printer::LimitOf(const ast::Query& query) const {
  const auto* select = query.As<ast::Select>();
  if (select == nullptr || select->items.empty()) return query.limit.get();
  const ast::Expr& first = *select->items[0].expr;
  return (NoteOf(first).after_top ? first.As<ast::FunctionCall>()->arguments[0] : query.limit)
      .get();
}

bool Printer::HasOwnClauses(const ast::Query& query) const {
  return !query.with.empty() || !query.order_by.empty() || LimitOf(query) != nullptr ||
         query.offset != nullptr || !query.locking.empty();
}

std::string Printer::Print(const ast::Query& query, std::span<const std::string> headings,
                           bool headings_show) {
  const auto* values = query.As<ast::Values>();
  if (values != nullptr && headings_show && !AreDefaultHeadings(headings)) {
    return RenamedValues(query, headings);
  }
  const int margin = layout_.margin;
  const size_t outer_tables = common_tables_.size();
  std::set<std::string> capturing = std::exchange(capturing_, {});
  const auto* select = query.As<ast::Select>();
  names.Open(select != nullptr ? std::span(select->from) : std::span<const ast::FromItemPtr>());

  std::string text = WithText(query.with);
  std::vector<Item> items;
  if (const auto* operation = query.As<ast::SetOperation>()) {
    text += SetOperationText(*operation, headings, headings_show);
  } else {
    layout_.margin += SqlLayout::kStep;
    text += values ? ValuesText(*values) : SelectText(*select, headings, headings_show, items);
  }
  text += Ending(query, items);

  names.Close();
  capturing_ = std::move(capturing);
  common_tables_.resize(outer_tables);
  layout_.margin = margin;
  return text;
}

std::string Printer::PrintOnlyItem(const ast::Query& query) {
  return Print(*query.As<ast::Select>()->items.front().expr).text;
}

std::string Printer::PrintCondition(const ast::Query& query) {
  const ast::Select& select = *query.As<ast::Select>();
  names.Open(select.from);
  bare_depth_ = names.depth();
  return Print(*select.where).text;
}

std::string Printer::WithText(const std::vector<ast::CommonTable>& with) {
  static constexpr std::array kMaterialized = {"", "MATERIALIZED ", "NOT MATERIALIZED "};
  if (with.empty()) return "";
  for (const ast::CommonTable& table : with) common_tables_.push_back(table.alias.name);
  layout_.margin += SqlLayout::kStep;
  std::string text = layout_.breaks_lines() ? " WITH " : "WITH ";
  if (with.front().recursive) text += "RECURSIVE ";
  for (const ast::CommonTable& table : with) {
    if (&table != with.data()) text += ", ";
    text += QuoteIdentifier(table.alias.name);
    if (!table.alias.columns.empty()) text += NameList(table.alias.columns);
    text += fmt::format(" AS {}(", kMaterialized.at(static_cast<size_t>(table.materialized)));
    text += layout_.Line();
    text += Print(*table.query);
    text += layout_.Line() + ')';
    if (const auto& search = table.search) {
      text +=
          fmt::format(" SEARCH {} FIRST BY {} SET {}", search->breadth_first ? "BREADTH" : "DEPTH",
                      Unenclosed(NameList(search->columns)), QuoteIdentifier(search->sequence));
    }
    if (const auto& cycle = table.cycle) {
      text += fmt::format(" CYCLE {} SET {}", Unenclosed(NameList(cycle->columns)),
                          QuoteIdentifier(cycle->mark));
      // Only a literal may stand here, with its type in front.
      const auto mark = [&](const ast::Expr& syntax) {
        const Fragment value = Print(syntax);
        return value.text == value.bare ? value.text : TypeText(value.type) + ' ' + value.bare;
      };
      const std::string marks =
          " TO " + mark(*cycle->marked) + " DEFAULT " + mark(*cycle->unmarked);
      if (marks != " TO true DEFAULT false") text += marks;
      text += " USING " + QuoteIdentifier(cycle->path);
    }
  }
  return text + (layout_.breaks_lines() ? layout_.Line(-SqlLayout::kStep) : " ");
}

std::string Printer::SelectText(const ast::Select& select, std::span<const std::string> headings,
                                bool headings_show, std::vector<Item>& items) {
  for (const ast::SelectItem& syntax : select.items) {
    const ast::Expr* const after_top = NoteOf(*syntax.expr).after_top;
    for (Item& item : Expand(after_top != nullptr ? *after_top : *syntax.expr)) {
      const auto* ref = syntax.expr->As<ast::ColumnRef>();
      if (!syntax.alias.empty() && (ref == nullptr || !ref->star)) item.name = syntax.alias;
      if (items.size() < headings.size()) item.name = headings[items.size()];
      items.push_back(std::move(item));
    }
  }
  std::string text = layout_.breaks_lines() ? " SELECT" : "SELECT";
  if (select.distinct) text += " DISTINCT";
  std::vector<std::string> keys;
  keys.reserve(select.distinct_on.size());
  for (const ast::ExprPtr& key : select.distinct_on) keys.push_back(Key(*key, items));
  if (!keys.empty()) text += " ON (" + Joined(keys) + ')';
  AppendItems(items, headings_show, text);
  text += FromText(select.from);
  if (select.where != nullptr) {
    text += layout_.Clause(" WHERE ", 1);
    text += Print(*select.where).text;
  }
  if (select.grouped) {
    text += layout_.Clause(select.distinct_sets ? " GROUP BY DISTINCT " : " GROUP BY ", 1);
    text += GroupingText(select, items);
  }
  if (select.having != nullptr) {
    text += layout_.Clause(" HAVING ", 0);
    text += Print(*select.having).text;
  }
  for (const ast::Window& window : select.windows) {
    text += &window == select.windows.data() ? layout_.Clause(" WINDOW ", 1) : ", ";
    text += QuoteIdentifier(window.name) + " AS " + WindowText(window);
  }
  return text;
}

void Printer::AppendItems(std::span<const Item> items, bool headings_show, std::string& text) {
  bool last_had_lines = false;
  for (const Item& item : items) {
    const Fragment& value = item.value;
    const bool is_nameless = value.form == Form::kConstant
                                 ? value.text == value.bare
                                 : value.form > Form::kEnclosed && value.form != Form::kSubquery;
    const bool needs_alias =
        item.name != item.own_name && (headings_show || item.name != kNoName || !is_nameless);
    const bool is_first = &item == items.data();
    text += is_first ? " " : ", ";
    layout_.AppendItem(text,
                       needs_alias ? value.text + " AS " + QuoteIdentifier(item.name) : value.text,
                       !is_first, last_had_lines);
    last_had_lines = value.text.find('\n') != std::string::npos;
  }
}

// `items` is empty if the query has no select list.
std::string Printer::Key(const ast::Expr& syntax, std::span<const Item> items) {
  for (const Item& item : items) {
    if (item.value.text != QuoteIdentifier(item.name)) capturing_.insert(item.name);
  }
  const std::optional<size_t>& output = NoteOf(syntax).output;
  std::string text = output ? std::to_string(*output + 1) : KeyText(Print(syntax));
  if (output && !items.empty()) {
    const Fragment& value = items[*output].value;
    const auto is_twin = [&](const Item& item) { return item.value.text == value.text; };
    const bool is_captured = std::ranges::any_of(
        capturing_, [&](const std::string& name) { return QuoteIdentifier(name) == value.text; });
    if (!is_captured && value.text.size() <= kMaxRepeatedBytes &&
        std::ranges::none_of(items.first(*output), is_twin)) {
      text = KeyText(value);
    }
  }
  capturing_.clear();
  return text;
}

std::string Printer::GroupingText(const ast::Select& select, std::span<const Item> items) {
  std::vector<std::string> keys;
  keys.reserve(select.group_by.size());
  for (const ast::ExprPtr& key : select.group_by) keys.push_back(Key(*key, items));
  const KeySets& sets = select.grouping_sets;
  if (sets.empty()) return keys.empty() ? "()" : Joined(keys);
  if (sets == RollupOf(keys.size())) return "ROLLUP(" + Joined(keys) + ')';
  if (std::has_single_bit(sets.size()) &&
      std::cmp_equal(std::countr_zero(sets.size()), keys.size()) && sets == CubeOf(keys.size())) {
    return "CUBE(" + Joined(keys) + ')';
  }
  std::vector<std::string> lists;
  for (const std::vector<size_t>& set : sets) {
    std::vector<std::string> members;
    members.reserve(set.size());
    for (const size_t key : set) members.push_back(keys[key]);
    lists.push_back('(' + Joined(members) + ')');
  }
  return "GROUPING SETS (" + Joined(lists) + ')';
}

std::string Printer::ValuesText(const ast::Values& values) {
  std::vector<std::string> rows;
  rows.reserve(values.rows.size());
  for (const ast::ExprList& row : values.rows)
    rows.push_back('(' + Joined(RowItems(row), ",") + ')');
  return (layout_.breaks_lines() ? " VALUES " : "VALUES ") + Joined(rows);
}

// VALUES has no way to name its columns.
std::string Printer::RenamedValues(const ast::Query& query, std::span<const std::string> headings) {
  const std::string table = QuoteIdentifier("*VALUES*");
  std::vector<Item> items;
  for (const std::string& heading : headings) {
    const std::string column = fmt::format("column{}", items.size() + 1);
    items.push_back({{fmt::format("{}.{}", table, column), Form::kColumn}, heading, column});
  }
  layout_.margin += SqlLayout::kStep;
  std::string text = " SELECT";
  AppendItems(items, /*headings_show=*/true, text);
  text += layout_.Clause(" FROM (", 2);
  text += Print(query) + ") " + table;
  layout_.margin -= SqlLayout::kStep;
  return text;
}

std::string Printer::SetInputText(const ast::Query& input, std::span<const std::string> headings,
                                  bool headings_show) {
  const std::string text = Print(input, headings, headings_show);
  const bool is_renamed = input.As<ast::Values>() && headings_show && !AreDefaultHeadings(headings);
  return HasOwnClauses(input) && !is_renamed ? '(' + text + ')' : text;
}

std::string Printer::SetOperationText(const ast::SetOperation& operation,
                                      std::span<const std::string> headings, bool headings_show) {
  static constexpr std::array kKeywords = {"UNION ", "INTERSECT ", "EXCEPT "};
  const auto nested = [&](const ast::Query& input) {
    return HasOwnClauses(input) ? nullptr : input.As<ast::SetOperation>();
  };
  const ast::Query& first = *operation.inputs.front();
  const ast::SetOperation* left = nested(first);
  bool encloses = left != nullptr && (left->kind != operation.kind || left->all != operation.all);
  std::string text = encloses ? '(' + layout_.Line(SqlLayout::kStep) : "";
  text += SetInputText(first, headings, headings_show);
  for (const ast::QueryPtr& input : std::span(operation.inputs).subspan(1)) {
    text += std::exchange(encloses, false) ? layout_.Line(-SqlLayout::kStep) + ") "
            : layout_.breaks_lines()       ? layout_.Line()
                                           : " ";
    text += kKeywords.at(static_cast<size_t>(operation.kind));
    if (operation.all) text += "ALL ";
    const bool is_nested = nested(*input) != nullptr;
    text += is_nested ? '(' + layout_.Line(SqlLayout::kStep) : layout_.Line();
    text += SetInputText(*input, headings, /*headings_show=*/false);
    if (is_nested) text += layout_.Line(-SqlLayout::kStep) + ')';
  }
  return text;
}

std::string Printer::Ending(const ast::Query& query, std::span<const Item> items) {
  static constexpr std::array kWaits = {"", " SKIP LOCKED", " NOWAIT"};
  std::string text;
  for (const ast::SortKey& key : query.order_by) {
    text += &key == query.order_by.data() ? layout_.Clause(" ORDER BY ", 1) : ", ";
    text += Key(*key.expr, items) + Direction(key);
  }
  if (query.offset != nullptr) {
    text += layout_.Clause(" OFFSET ", 0);
    text += Print(*query.offset).text;
  }
  if (const ast::Expr* limit = LimitOf(query)) {
    text += layout_.Clause(query.with_ties ? " FETCH FIRST " : " LIMIT ", 0);
    const Fragment count = Print(*limit);
    if (query.with_ties) {
      text += '(' + count.text + ") ROWS WITH TIES";
    } else {
      text += count.form == Form::kConstant && count.bare == "NULL" ? "ALL" : count.text;
    }
  }
  for (const ast::RowLocking& locking : query.locking) {
    text += layout_.Clause(" ", 0).append(ClauseName(locking));
    for (const ast::QualifiedName& table : locking.of) {
      text +=
          (&table == locking.of.data() ? " OF " : ", ") + QuoteIdentifier(names.NameOf(table.name));
    }
    text += kWaits.at(static_cast<size_t>(locking.wait));
  }
  return text;
}

}  // namespace threescore::binder
