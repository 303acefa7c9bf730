#include "engine/binder/policy_guard.h"

#include <algorithm>

#include "engine/binder/access.h"
#include "engine/binder/deferred.h"
#include "engine/binder/expressions.h"
#include "engine/binder/row_policies.h"
#include "engine/binder/stored_text.h"
#include "engine/catalog/object_changes.h"
#include "engine/functions/session_services.h"
#include "engine/parser/parser.h"

namespace threescore {
namespace binder {
namespace {

constexpr Clause kPolicyClause{"policy expressions"};

// The policy's own columns need no privilege.
ExprPtr BindOverRow(Binding& binding, const ast::Expr& syntax, const Relation& table,
                    const std::string& table_name, const std::vector<FrozenColumn>& columns,
                    std::span<const ExprPtr> row) {
  Scope scope(binding, nullptr);
  scope.clause = &kPolicyClause;
  ScopeTable& names = scope.tables.emplace_back(ScopeTable{.name = table_name, .relation = &table});
  for (size_t i = 0; i < row.size(); ++i) {
    const Field& field = table.columns[i];
    const auto frozen = std::ranges::find(columns, field.id, &FrozenColumn::id);
    if (frozen != columns.end()) {
      names.columns.push_back({frozen->name, row[i]});
    } else {
      names.later_columns.push_back({field.name, row[i]});
    }
  }
  scope.entries.push_back({&names});
  const size_t mark = binding.references.size();
  ExprPtr condition = CoerceFor(binding, BindExpr(scope, syntax), TypeId::kBool, "POLICY");
  binding.ForgetReferences(mark, scope.id);
  return condition;
}

ExprPtr BindStored(Binding& binding, const RowPolicy& policy, const PolicyCondition& condition,
                   const Relation& table, std::span<const ExprPtr> row) {
  if (OpenText::IsOpen(binding, policy.oid)) {
    throw SqlError(SqlState::kInvalidObjectDefinition,
                   "infinite recursion detected in policy for relation \"{}\"", table.name);
  }
  std::shared_ptr<StoredText>& text = Access::Of(binding).policy_texts[&condition.definition];
  if (text == nullptr) text = std::make_shared<StoredText>(StoredText::Of(condition.definition));
  const OpenText open(binding, policy.oid, *text);
  const ast::Select& select = *text->query->As<ast::Select>();
  const auto frozen = std::ranges::find(text->relations, table.oid, &FrozenRelation::oid);
  try {
    return BindOverRow(binding, *select.where, table, frozen->name, frozen->columns, row);
  } catch (SqlError& error) {
    error.Unplaced();
    throw;
  }
}

}  // namespace

PolicyGuard::PolicyGuard(Binding& binding, const Relation& table, Oid role)
    : binding_(binding),
      table_(table),
      role_(role),
      applies_(table.kind == RelationKind::kTable && Access::Of(binding).enforced() &&
               Rights(binding.context.catalog, role).IsBoundByPolicies(table)) {
  if (!applies_) return;
  const CatalogView& catalog = binding.context.catalog;
  const SessionServices* session = binding.context.environment.session;
  if (session != nullptr && session->FindSetting("row_security") == "off") {
    SqlError error(SqlState::kInsufficientPrivilege,
                   "query would be affected by row-level security policy for table \"{}\"",
                   table.name);
    if (Rights(catalog, role).Owns(table)) {
      error.Hint(
          "To disable the policy for the table's owner, use ALTER TABLE NO FORCE ROW LEVEL "
          "SECURITY.");
    }
    throw std::move(error);
  }
  const Relation* latest = catalog.latest().FindRelation(catalog.database().oid, table.oid);
  if (latest != nullptr && latest->policies != table.policies) {
    throw Conflict(fmt::format("changed the policies of \"{}\"", table.name));
  }
}

std::vector<PolicyGuard::Test> PolicyGuard::TestsOf(RowPolicy::Command command, bool of_new_row,
                                                    std::span<const ExprPtr> row) const {
  const Rights rights(binding_.context.catalog, role_);
  const ActingAs acting(binding_, Access::Of(binding_).user(), role_);
  const auto is_held = [&](Oid role) {
    return role == kPublicRole || rights.HasPrivilegesOf(role);
  };
  std::vector<ExprPtr> permissive;
  std::vector<Test> tests;
  for (const auto& policy : table_.policies) {
    const bool checks = of_new_row && command != RowPolicy::Command::kSelect && policy->new_rows;
    const std::optional<PolicyCondition>& condition = checks ? policy->new_rows : policy->old_rows;
    if ((policy->command != command && policy->command != RowPolicy::Command::kAll) || !condition ||
        std::ranges::none_of(policy->roles, is_held)) {
      continue;
    }
    ExprPtr bound = BindStored(binding_, *policy, *condition, table_, row);
    policy->permissive ? permissive.push_back(std::move(bound))
                       : tests.push_back({policy->name, std::move(bound)});
  }
  tests.push_back({"", MakeOr(std::move(permissive))});
  std::ranges::sort(tests, {}, &Test::policy);
  return tests;
}

void PolicyGuard::Hide(const Commands& commands, std::span<const ExprPtr> row,
                       PlanPtr& plan) const {
  if (!applies_) return;
  std::vector<ExprPtr> terms;
  for (const RowPolicy::Command command : commands) {
    for (Test& test : TestsOf(command, /*of_new_row=*/false, row)) {
      const auto is_same = [&](const ExprPtr& term) {
        return Equivalent(binding_, *term, *test.condition);
      };
      if (std::ranges::none_of(terms, is_same)) terms.push_back(std::move(test.condition));
    }
  }
  AddFilter(binding_, plan, MakeAnd(std::move(terms)));
  plan = binding_.Add(Barrier{}, {plan});
}

ExprPtr PolicyGuard::Demand(const Commands& commands, Subject subject,
                            std::span<const ExprPtr> row) const {
  std::vector<ExprPtr> branches;
  for (const RowPolicy::Command command : commands) {
    for (const Test& test : TestsOf(command, subject == Subject::kNewRow, row)) {
      branches.push_back(MakeNot(MakeCoalesce({test.condition, MakeBool(false)}, TypeId::kBool)));
      branches.push_back(
          Raise(SqlState::kInsufficientPrivilege,
                fmt::format("{} row violates row-level security policy{}{} for table \"{}\"",
                            subject == Subject::kMergedRow ? "target" : "new",
                            test.policy.empty() ? "" : fmt::format(" \"{}\"", test.policy),
                            subject == Subject::kNewRow ? "" : " (USING expression)", table_.name),
                {}));
    }
  }
  branches.push_back(MakeBool(true));
  return MakeCase(std::move(branches), TypeId::kBool);
}

}  // namespace binder

PolicyCondition DefinePolicyCondition(const ast::Expr& syntax, std::string_view text,
                                      const Relation& table, const ast::QualifiedName& name,
                                      const BindContext& context) {
  // The typed syntax is bound first, for errors that point into it.
  BindContext checking{context.catalog, context.environment, context.cancellation};
  checking.checks_privileges = false;
  binder::Binding binding(checking);
  std::vector<ExprPtr> row;
  row.reserve(table.columns.size());
  for (const Field& field : table.columns)
    row.push_back(binding.NewColumn(field.type, field.name).Ref());
  binder::BindOverRow(binding, syntax, table, table.name, binder::Freeze(table), row);

  const std::string statement =
      fmt::format("CREATE VIEW policy AS SELECT FROM {}{} WHERE {}",
                  name.schema.empty() ? "" : QuoteIdentifier(name.schema) + '.',
                  QuoteIdentifier(name.name), text);
  const std::vector<ast::Statement> parsed = Parse(statement);
  if (const auto* rejected = parsed[0].As<ast::Rejected>()) throw rejected->error;
  BoundView view = BindView(*parsed[0].As<ast::CreateView>()->query, statement, checking);
  std::erase(view.dependencies, table.oid);
  std::ranges::copy(view.used_objects, std::back_inserter(view.dependencies));
  return {std::move(view.definition), std::move(view.dependencies), std::move(view.used_columns)};
}

}  // namespace threescore
