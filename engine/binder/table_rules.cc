#include "engine/binder/table_rules.h"

#include <algorithm>

#include "engine/binder/access.h"
#include "engine/binder/deferred.h"
#include "engine/binder/deparse/printer.h"
#include "engine/binder/domains.h"
#include "engine/binder/expressions.h"
#include "engine/binder/overload.h"
#include "engine/binder/query.h"
#include "engine/binder/shared_plans.h"
#include "engine/binder/stored_text.h"
#include "engine/catalog/user_types.h"
#include "engine/functions/identity_source.h"
#include "engine/parser/ast_design.h"
#include "engine/storage/staged_rows.h"

namespace threescore {
namespace {

using namespace binder;

constexpr Clause kDefaultClause{.name = "DEFAULT expressions", .allows_subqueries = false};
constexpr Clause kGeneratedClause{.name = "column generation expressions",
                                  .allows_subqueries = false};
constexpr Clause kCheckClause{.name = "check constraints", .allows_subqueries = false};
constexpr Clause kIndexKeyClause{.name = "index expressions", .allows_subqueries = false};
constexpr Clause kIndexPredicateClause{.name = "index predicates", .allows_subqueries = false};
constexpr Clause kConversionClause{.name = "transform expressions", .allows_subqueries = false};

const Field& FieldOf(const Relation& table, FieldId id) {
  const auto field = std::ranges::lower_bound(table.columns, id, {}, &Field::id);
  CHECK(field != table.columns.end() && field->id == id);
  return *field;
}

ExprPtr Read(const Field& field) { return MakeColumn(field.id, field.type); }

StoredSyntax SyntaxToStore(const ast::Expr& syntax) {
  StoredSyntax stored(WrittenText(syntax));
  if (!SameSyntax(*stored.tree(), syntax)) throw NotSupported("storing this expression");
  return stored;
}

// Binds one expression over a table's row.
class RowBinder {
 public:
  // For one that has just been typed.
  RowBinder(const Relation& table, const Clause& clause, const BindContext& context)
      : RowBinder(table.name, table, clause, context) {
    for (const Field& field : table.columns) Offer(field.name, field);
  }

  RowBinder(const StoredExpression& stored, const Relation& table, const Clause& clause,
            const BindContext& context)
      : RowBinder(stored.table_name, table, clause, context) {
    for (const auto& column : stored.columns) Offer(column.name, FieldOf(table, column.id));
    format_ = stored.format;
    text_ = StoredText::Of(stored);
    binding_.text = &text_;
  }

  void CallTable(const std::string& alias) { scope_.tables.front().name = alias; }

  Operand Bind(const ast::Expr& syntax) {
    Operand value = BindExpr(scope_, syntax);
    value.expr = WithoutDeferred(binding_, value.expr, scope_.clause->name);
    return value;
  }

  // Gives a literal the type.
  Operand BindAs(const ast::Expr& syntax, const Type& type) {
    Operand value = Bind(syntax);
    if (value.is_unknown()) value.expr = TryCoerce(binding_, value, type, CastContext::kAssignment);
    return value;
  }

  ExprPtr BindCondition(const ast::Expr& syntax, std::string_view keyword = "CHECK") {
    return CoerceFor(binding_, Bind(syntax), TypeId::kBool, keyword);
  }

  // Null if there is no such cast.
  ExprPtr Assign(const Operand& value, const Field& field) {
    return TryCoerce(binding_, value, field.type, CastContext::kAssignment);
  }

  std::span<const Reference> references() const { return binding_.references; }

  // Requires that `syntax` has been bound.
  StoredExpression Store(const ast::Expr& syntax, Type type) const {
    StoredExpression stored{SyntaxToStore(syntax), std::move(type), format_, table_.name};
    for (const Reference& reference : references()) {
      const Field& field = FieldOf(table_, reference.column->column);
      if (!stored.Reads(field.id)) stored.columns.push_back({field.name, field.id});
    }
    std::ranges::sort(stored.columns, {}, &StoredExpression::NamedColumn::id);  // For `*`.
    for (const auto& [name, relation] : binding_.named_relations) {
      if (relation->kind != RelationKind::kSequence) {
        throw NotSupported(fmt::format("naming a table or view in {}", scope_.clause->name));
      }
      stored.relations.push_back({name.first, name.second, relation->oid});
    }
    stored.objects = binding_.named_objects;
    stored.format.names = nullptr;
    return stored;
  }

 private:
  RowBinder(const std::string& name, const Relation& table, const Clause& clause,
            const BindContext& context)
      : table_(table),
        context_{context.catalog, context.environment, context.cancellation},
        format_(context.environment.format),
        binding_(context_),
        scope_(binding_, nullptr) {
    binding_.literal_format = &format_;
    binding_.ReserveColumns(table.last_field + 1);
    scope_.clause = &clause;
    scope_.entries.push_back({&scope_.tables.emplace_back(ScopeTable{name})});
  }

  void Offer(const std::string& name, const Field& field) {
    scope_.tables.front().columns.push_back({name, Read(field)});
  }

  const Relation& table_;
  const BindContext context_;
  FormatSettings format_;
  Binding binding_;
  Scope scope_;
  StoredText text_;
};

ExprPtr BindCheck(const CheckConstraint& check, const Relation& table, const BindContext& context) {
  return RowBinder(check.condition, table, kCheckClause, context)
      .BindCondition(*check.condition.syntax.tree());
}

bool IsImmutable(const Expr& value) {
  return !AnyOf(value, [](const Expr& part) {
    return part.function != nullptr && part.function->volatility != Volatility::kImmutable;
  });
}

void RequireImmutable(const Expr& value, std::string_view part) {
  if (IsImmutable(value)) return;
  throw SqlError(SqlState::kInvalidObjectDefinition,
                 "functions in index {} must be marked IMMUTABLE", part);
}

void CheckGeneration(const Expr& value, std::span<const Reference> references,
                     const Relation& table, const Field& field) {
  for (const Reference& reference : references) {
    const FieldId id = reference.column->column;
    if (id != field.id && !table.rules.IsGenerated(id)) continue;
    throw SqlError(SqlState::kInvalidObjectDefinition,
                   "cannot use generated column \"{}\" in column generation expression",
                   FieldOf(table, id).name)
        .Detail("A generated column cannot reference another generated column.")
        .At(reference.offset);
  }
  if (!IsImmutable(value)) {
    throw SqlError(SqlState::kInvalidObjectDefinition, "generation expression is not immutable");
  }
}

// Throws for a row that fails, and is false for any other.
ExprPtr BindVerification(const Relation& table, const TableRework& rework,
                         const BindContext& context) {
  const std::string& schema = context.catalog.database().schemas.Find(table.schema)->name;
  std::vector<ExprPtr> branches;
  for (const FieldId id : rework.not_null) {
    const Field& field = FieldOf(table, id);
    branches.push_back(MakeIsNull(Read(field)));
    branches.push_back(Raise(
        SqlState::kNotNullViolation,
        fmt::format(R"(column "{}" of relation "{}" contains null values)", field.name, table.name),
        {.schema = schema, .table = table.name, .column = field.name}));
  }
  for (const CheckConstraint& check : table.rules.checks) {
    if (!rework.checks.contains(check.name)) continue;
    branches.push_back(MakeNot(BindCheck(check, table, context)));
    branches.push_back(
        Raise(SqlState::kCheckViolation,
              fmt::format(R"(check constraint "{}" of relation "{}" is violated by some row)",
                          check.name, table.name),
              {.schema = schema, .table = table.name, .constraint = check.name}));
  }
  branches.push_back(MakeBool(false));
  return branches.size() == 1 ? branches[0] : MakeCase(std::move(branches), TypeId::kBool);
}

}  // namespace

std::optional<ColumnRule> DefineColumnRule(const ast::Expr& syntax, ColumnRule::Kind kind,
                                           const Relation& table, const Field& field,
                                           const BindContext& context) {
  const bool generated = kind == ColumnRule::Kind::kGenerated;
  RowBinder binder(table, generated ? kGeneratedClause : kDefaultClause, context);
  const bool is_interval = field.type.id == TypeId::kInterval;
  const Operand value =
      binder.BindAs(syntax, is_interval ? field.type.WithoutDomain()
                                        : field.type.WithoutDomain().Unconstrained());
  if (generated) {
    CheckGeneration(*value.expr, binder.references(), table, field);
  } else if (!binder.references().empty()) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cannot use column reference in DEFAULT expression")
        .At(binder.references().front().offset);
  }
  if (binder.Assign(value, field) == nullptr) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   "column \"{}\" is of type {} but default expression is of type {}", field.name,
                   TypeLabel(field.type), TypeLabel(value.type()))
        .Hint("You will need to rewrite or cast the expression.");
  }
  if (!generated && field.type.domain == nullptr && value.expr->kind == ExprKind::kConstant &&
      value.expr->value.is_null()) {
    return std::nullopt;
  }
  return ColumnRule{field.id, kind, binder.Store(syntax, value.type())};
}

StoredExpression DefineDefault(const ast::Expr& syntax, const Field& target,
                               const BindContext& context) {
  const Relation no_table;
  RowBinder binder(no_table, kDefaultClause, context);
  const Operand value = binder.Bind(syntax);
  if (!IsPolymorphic(target.type) && binder.Assign(value, target) == nullptr) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   "\"{}\" is of type {} but its default is of type {}", target.name,
                   TypeLabel(target.type), TypeLabel(value.type()))
        .At(value.offset());
  }
  return binder.Store(syntax, value.type());
}

ExprPtr BindDomainCheck(const Field& field, const BindContext& context) {
  Binding binding(context);
  const ExprPtr checked = CheckDomains(binding, Read(field), Type());
  return checked->kind != ExprKind::kColumn ? checked : nullptr;
}

StoredExpression DefineCheck(const ast::Expr& syntax, const Relation& table,
                             const BindContext& context) {
  RowBinder binder(table, kCheckClause, context);
  binder.BindCondition(syntax);
  return binder.Store(syntax, TypeId::kBool);
}

StoredExpression NextValueOf(Oid sequence) {
  const std::string name = "sequence";  // Any will do, as `relations` says what it means.
  return {.syntax = StoredSyntax("nextval('" + name + "')"),
          .type = TypeId::kInt8,
          .relations = {{"", name, sequence}}};
}

bool IsUnorderedIdentity(const ColumnRule* rule, const CatalogView& catalog) {
  if (rule == nullptr || !rule->is_identity()) return false;
  const Relation* sequence = catalog.FindRelation(rule->value.relations.front().oid);
  if (sequence == nullptr) return false;  // It is still being created.
  const SequenceDefinition& definition = sequence->sequence->definition();
  return definition.cache >= ast::kUnorderedIdentityCache && !definition.cycle;
}

ExprPtr BindColumnRule(const Relation& table, const Field& field, const BindContext& context) {
  const ColumnRule* rule = table.rules.For(field.id);
  if (rule == nullptr) {
    Binding binding(context);
    return DefaultOfType(binding, field.type);
  }
  RowBinder binder(rule->value, table, kDefaultClause, context);
  if (IsUnorderedIdentity(rule, context.catalog)) {
    const Value sequence(int64_t{rule->value.relations.front().oid});
    return binder.Assign(
        {MakeCall(UnorderedNextValue(), {MakeConstant(sequence, TypeId::kOid)}, TypeId::kInt8)},
        field);
  }
  const ast::ExprPtr& syntax = rule->value.syntax.tree();
  if (ExprPtr value = binder.Assign(
          binder.BindAs(*syntax, CurrentType(rule->value.type, context.catalog.database())),
          field)) {
    static_assert(kIdentityRole == kFirstRoleOid);
    return rule->is_identity() ? Transform(value, std::bind_front(RunningAs, kIdentityRole))
                               : value;
  }
  throw SqlError(SqlState::kDatatypeMismatch,
                 "{} for column \"{}\" cannot be cast automatically to type {}",
                 table.rules.IsGenerated(field.id) ? "generation expression" : "default",
                 field.name, TypeLabel(field.type));
}

ExprPtr BindRowCheck(const Relation& table, const BindContext& context) {
  if (table.rules.checks.empty()) return nullptr;
  std::vector<ExprPtr> row, missing;
  for (const Field& field : table.columns) {
    row.push_back(Read(field));
    if (field.not_null) missing.push_back(MakeIsNull(row.back()));
  }
  std::vector<ExprPtr> branches;
  if (!missing.empty()) branches = {MakeOr(std::move(missing)), MakeBool(true)};
  for (const CheckConstraint& check : table.rules.checks) {
    branches.push_back(MakeNot(BindCheck(check, table, context)));
    branches.push_back(
        Raise(SqlState::kCheckViolation,
              fmt::format(R"(new row for relation "{}" violates check constraint "{}")", table.name,
                          check.name),
              {.table = table.name, .constraint = check.name}, row));
  }
  branches.push_back(MakeBool(true));
  return MakeCase(std::move(branches), TypeId::kBool);
}

ExprPtr BindNotNullCheck(const Relation& table) {
  std::vector<ExprPtr> row, branches;
  row.reserve(table.columns.size());
  for (const Field& field : table.columns) row.push_back(Read(field));
  for (const Field& field : table.columns) {
    if (!field.not_null) continue;
    branches.push_back(MakeIsNull(Read(field)));
    branches.push_back(Raise(SqlState::kNotNullViolation, NotNullMessage(field.name, table.name),
                             {.table = table.name, .column = field.name}, row));
  }
  if (branches.empty()) return nullptr;
  branches.push_back(MakeBool(true));
  return MakeCase(std::move(branches), TypeId::kBool);
}

IndexKey DefineIndexKey(const ast::Expr& syntax, const Relation& table,
                        const BindContext& context) {
  RowBinder binder(table, kIndexKeyClause, context);
  const ExprPtr value = binder.BindAs(syntax, TypeId::kText).expr;
  if (value->kind == ExprKind::kColumn &&
      value->type.collation == FieldOf(table, value->column).type.collation) {
    return {value->column};
  }
  RequireImmutable(*value, "expression");
  return {.expression = binder.Store(syntax, value->type)};
}

StoredExpression DefineIndexPredicate(const ast::Expr& syntax, const Relation& table,
                                      const BindContext& context) {
  RowBinder binder(table, kIndexPredicateClause, context);
  RequireImmutable(*binder.BindCondition(syntax, "WHERE"), "predicate");
  return binder.Store(syntax, TypeId::kBool);
}

BoundIndex BindIndex(const Relation& table, const TableIndex& index, const BindContext& context) {
  BoundIndex bound;
  for (const IndexKey& key : index.keys) {
    if (!key.expression) {
      bound.keys.push_back(Read(FieldOf(table, key.field)));
      continue;
    }
    RowBinder binder(*key.expression, table, kIndexKeyClause, context);
    bound.keys.push_back(binder.BindAs(*key.expression->syntax.tree(), TypeId::kText).expr);
    RequireImmutable(*bound.keys.back(), "expression");
  }
  if (index.predicate) {
    bound.predicate = RowBinder(*index.predicate, table, kIndexPredicateClause, context)
                          .BindCondition(*index.predicate->syntax.tree(), "WHERE");
    RequireImmutable(*bound.predicate, "predicate");
  }
  return bound;
}

BoundIndex BindConflictTarget(const ast::OnConflict& clause, const std::string& alias,
                              const Relation& table, const BindContext& context) {
  RowBinder binder(table, kIndexKeyClause, context);
  binder.CallTable(alias);
  BoundIndex bound;
  for (const ast::IndexElement& key : clause.keys) {
    const ast::Expr column{ast::ColumnRef{{key.column}}, clause.offset};
    bound.keys.push_back(
        binder.BindAs(key.expression ? *key.expression : column, TypeId::kText).expr);
  }
  if (clause.predicate != nullptr)
    bound.predicate = binder.BindCondition(*clause.predicate, "WHERE");
  return bound;
}

ExprPtr BindConversion(const ast::Expr& syntax, bool has_using, const Relation& before,
                       const Field& field, const BindContext& context) {
  RowBinder binder(before, kConversionClause, context);
  if (ExprPtr value = binder.Assign(binder.Bind(syntax), field)) return value;
  SqlError error(SqlState::kDatatypeMismatch,
                 "{}column \"{}\" cannot be cast automatically to type {}",
                 has_using ? "result of USING clause for " : "", field.name, TypeLabel(field.type));
  if (has_using) throw error.Hint("You might need to add an explicit cast.");
  throw error.Hint("You might need to specify \"USING {}::{}\".", field.name,
                   field.type.ToString());
}

ExprPtr BindConstant(const ast::Expr& syntax, const Field& field, const BindContext& context) {
  constexpr Clause kConstantClause{.name = "partition bound", .allows_subqueries = false};
  const Relation no_table;
  RowBinder binder(no_table, kConstantClause, context);
  if (ExprPtr value = binder.Assign(binder.Bind(syntax), field)) return value;
  throw SqlError(SqlState::kDatatypeMismatch,
                 "specified value cannot be cast to type {} for column \"{}\"",
                 TypeLabel(field.type), field.name);
}

BoundStatement BindRework(const Relation& before, const Relation& after, const TableRework& rework,
                          const BindContext& context) {
  Binding binding(context);
  Scan scan{before.table};
  std::vector<ExprPtr> old_row;
  for (const Field& field : before.columns) {
    scan.fields.push_back(field.id);
    old_row.push_back(scan.columns.emplace_back(binding.NewColumn(field.type, field.name)).Ref());
  }
  BoundQuery rows{binding.Add(std::move(scan))};
  if (rework.filter) AddFilter(binding, rows.plan, OverRow(rework.filter, before, old_row));
  for (const Field& field : after.columns) {
    const auto value = rework.values.find(field.id);
    const ExprPtr source = value != rework.values.end()    ? value->second
                           : field.id <= before.last_field ? Read(field)
                                                           : MakeConstant(field.absent, field.type);
    rows.outputs.push_back({field.name, {OverRow(source, before, old_row)}});
  }
  const auto project = [&] {
    ProjectOutputs(binding, rows);
    std::vector<ExprPtr> row;
    row.reserve(rows.outputs.size());
    for (const Output& output : rows.outputs) row.push_back(output.value.expr);
    return row;
  };
  std::vector<ExprPtr> row = project();
  for (size_t i = 0; i < row.size(); ++i) {
    if (!rework.generated.contains(after.columns[i].id)) continue;
    rows.outputs[i].value.expr =
        OverRow(BindColumnRule(after, after.columns[i], context), after, row);
  }
  row = project();

  const ExprPtr fails = OverRow(BindVerification(after, rework, context), after, row);
  AddFilter(binding, rows.plan, rework.rewrites() ? MakeNot(fails) : fails);
  BoundStatement bound{.query = AssembleQuery(binding, rows.plan)};
  if (!rework.rewrites()) return bound;
  for (const ExprPtr& column : row) bound.query.result.push_back(column->column);
  return WriteResultTo(std::make_shared<TableVersion>(TableVersion{after.table->shape}),
                       std::move(bound));
}

ExprPtr OverRow(const ExprPtr& expr, const Relation& table, std::span<const ExprPtr> row) {
  return Transform(expr, [&](const ExprPtr& node) {
    if (node->kind != ExprKind::kColumn) return node;
    return row[&FieldOf(table, node->column) - table.columns.data()];
  });
}

}  // namespace threescore
