// MERGE. The source is joined with the target; each pair gets the number of the first WHEN clause
// that applies to it; and each field of the new row is a CASE on that number.
#include <algorithm>
#include <array>

#include "engine/binder/deferred.h"
#include "engine/binder/expressions.h"
#include "engine/binder/write_target.h"

namespace threescore::binder {
namespace {

using When = ast::Merge::When;
using enum When::Action;

constexpr Clause kWhenCondition{"MERGE WHEN conditions"};
constexpr Clause kInsertedValues{"VALUES"};

ExprPtr Number(size_t clause) {
  return MakeConstant(Value(static_cast<int64_t>(clause)), TypeId::kInt4);
}

// `branches` are pairs of a condition and a value, perhaps none.
ExprPtr Choose(std::vector<ExprPtr> branches, ExprPtr otherwise) {
  if (branches.empty()) return otherwise;
  const Type type = otherwise->type;
  branches.push_back(std::move(otherwise));
  return MakeCase(std::move(branches), type);
}

void CheckReachable(const std::vector<When>& whens) {
  std::array<bool, 2> ended{};
  for (const When& when : whens) {
    if (std::exchange(ended[when.matched ? 1 : 0], when.condition == nullptr)) {
      throw SqlError(SqlState::kSyntaxError,
                     "unreachable WHEN clause specified after unconditional WHEN clause");
    }
  }
}

class MergeBinder {
 public:
  MergeBinder(Binding& binding, Scope* outer, const ast::Merge& merge)
      : binding_(binding),
        merge_(merge),
        with_(binding, outer, merge.with),
        scope_(binding, with_.scope()),
        target_(scope_, merge.table, merge.alias, "MERGE"),
        clause_(binding.NewColumn(TypeId::kInt4, "clause")),
        fields_(target_.table().columns.size()) {}

  ReturnedRows Bind() {
    PlanPtr plan = JoinSource();
    for (size_t i = 0; i < merge_.whens.size(); ++i) BindWhen(merge_.whens[i], i);

    const ExprPtr none = MakeConstant(Value(), clause_.type);
    const ExprPtr clause = Choose({MakeIsNull(target_.row_id().Ref()), Choose(choices_[0], none)},
                                  Choose(choices_[1], none));
    Attach(binding_, plan, {&clause, 1});
    plan = binding_.Add(Project{{clause_}, {clause}}, {plan});
    AddFilter(binding_, plan, MakeNot(MakeIsNull(clause_.Ref())));
    for (const auto& [action, command] : {std::pair(kUpdate, RowPolicy::Command::kUpdate),
                                          {kDelete, RowPolicy::Command::kDelete}}) {
      const ExprPtr chosen = Chooses(action);
      if (const ExprPtr check = chosen != nullptr ? target_.DemandOldRow(command) : nullptr) {
        AddFilter(binding_, plan, Choose({chosen, check}, MakeBool(true)));
      }
    }
    // Even one that changes nothing locks the table.
    if (writing_clauses_.empty() && !target_.effects().deletes) target_.NeedSelect({0});

    const Column inserted = binding_.NewColumn(TypeId::kBool, "inserted");
    plan = binding_.Add(Project{{inserted}, {MakeOr(writing_clauses_)}}, {plan});
    if (!writing_clauses_.empty()) {
      RowValues row = target_.old_row();
      for (size_t i = 0; i < row.size(); ++i) row[i] = Choose(fields_[i], row[i]);
      target_.SetNewRow(row, plan, {Chooses(kInsert), Chooses(kUpdate)});
    }
    return target_.Finish(plan, {}, inserted.id);
  }

 private:
  // Whether a row's clause has that action. Null if none has.
  ExprPtr Chooses(When::Action action) const {
    std::vector<ExprPtr> clauses;
    for (size_t i = 0; i < merge_.whens.size(); ++i) {
      if (merge_.whens[i].action == action)
        clauses.push_back(MakeCompare(CompareOp::kEqual, clause_.Ref(), Number(i)));
    }
    return clauses.empty() ? nullptr : MakeOr(std::move(clauses));
  }

  PlanPtr JoinSource() {
    const PlanPtr old_rows = target_.ScanOldRows();
    const PlanPtr source = BindFrom(scope_, {merge_.source});
    source_entries_ = scope_.entries;
    if (source_entries_.back().table->name == target_.entry().table->name) {
      throw SqlError(SqlState::kDuplicateAlias, "name \"{}\" specified more than once",
                     target_.entry().table->name)
          .Detail("The name is used both as MERGE target table and data source.");
    }
    scope_.entries.push_back(target_.entry());
    const bool inserts = std::ranges::count(merge_.whens, kInsert, &When::action) > 0;
    return JoinOnCondition(binding_,
                           {.kind = inserts ? JoinKind::kLeft : JoinKind::kInner,
                            .condition = BindCondition(scope_, kJoinCondition, merge_.condition)},
                           source, old_rows);
  }

  void BindWhen(const When& when, size_t index) {
    scope_.entries = source_entries_;
    if (when.matched) scope_.entries.push_back(target_.entry());
    const ExprPtr condition = BindCondition(scope_, kWhenCondition, when.condition);
    std::vector<ExprPtr>& choices = choices_[when.matched ? 1 : 0];
    choices.push_back(condition != nullptr ? condition : MakeBool(true));
    choices.push_back(when.action == kNothing ? MakeConstant(Value(), clause_.type)
                                              : Number(index));
    target_.effects().inserts |= when.action == kInsert;
    target_.effects().deletes |= when.action == kDelete;
    if (when.action != kInsert && when.action != kUpdate) return;

    const RowValues& old_row = target_.old_row();
    const RowValues row = when.action == kInsert
                              ? BindInsertedRow(when)
                              : BindAssignments(scope_, target_.table(), old_row, when.assignments);
    if (when.action == kUpdate) target_.NoteUpdate(row);
    target_.NeedUpdate(when.assignments);
    const ExprPtr chosen = MakeCompare(CompareOp::kEqual, clause_.Ref(), Number(index));
    writing_clauses_.push_back(chosen);
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i] != old_row[i]) fields_[i].insert(fields_[i].end(), {chosen, row[i]});
    }
  }

  RowValues BindInsertedRow(const When& when) {
    InsertedFields fields(target_.table(), when.columns, when.overriding, binding_.context);
    scope_.clause = &kInsertedValues;
    const std::vector<Operand> values =
        BindValuesRow(scope_, when.values, std::nullopt, /*for_insert=*/true);
    fields.Check(values);
    target_.NeedInsert(when.columns, values.size());
    return fields.MakeRow(binding_, values);
  }

  Binding& binding_;
  const ast::Merge& merge_;
  const WithClause with_;
  Scope scope_;
  WriteTarget target_;
  std::vector<ScopeEntry> source_entries_;
  const Column clause_;                          // NULL if nothing is to be done.
  std::array<std::vector<ExprPtr>, 2> choices_;  // Its branches, without a match and with one.
  std::vector<std::vector<ExprPtr>> fields_;     // The branches of each field's new value.
  std::vector<ExprPtr> writing_clauses_;
};

}  // namespace

ReturnedRows BindChange(Binding& binding, Scope* outer, const ast::Merge& merge) {
  CheckReachable(merge.whens);
  return MergeBinder(binding, outer, merge).Bind();
}

}  // namespace threescore::binder
