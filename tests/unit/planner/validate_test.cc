// Each test builds a valid plan by hand, then breaks one law.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/functions/registry.h"
#include "engine/planner/planner.h"

namespace threescore {
namespace {

using ::testing::HasSubstr;
using enum Placement::Kind;

PlanPtr Placed(Plan::Step step, std::vector<PlanPtr> inputs, Placement placement) {
  Plan plan = *MakePlan(std::move(step), std::move(inputs));
  plan.placement = std::move(placement);
  return std::make_shared<Plan>(std::move(plan));
}

// A table of two integers, with the ids `first` and `first + 1`. A hashed one is hashed on the
// first.
PlanPtr Table(Placement::Kind kind, ColumnId first, std::vector<JoinFilterUse> filters = {}) {
  TableShape shape{.name = "t", .fields = {{1, "a", TypeId::kInt4}, {2, "b", TypeId::kInt4}}};
  Placement placement{kind};
  if (kind == kReplicated) shape.distribution = DistributionKind::kReplicate;
  if (kind == kHashed) {
    shape.distribution = DistributionKind::kHash;
    shape.hash_keys = {1};
    placement.keys = {{first}};
  }
  return Placed(Scan{std::make_shared<TableVersion>(TableVersion{shape}),
                     {{first, TypeId::kInt4, "a"}, {first + 1, TypeId::kInt4, "b"}},
                     {1, 2},
                     nullptr,
                     std::move(filters)},
                {}, placement);
}

PlanPtr Joined(JoinKind kind, JoinKey key, PlanPtr left, PlanPtr right,
               Placement placement = {kArbitrary}) {
  return Placed(Join{kind, nullptr, {key}}, {std::move(left), std::move(right)},
                std::move(placement));
}

ExprPtr Count(int64_t count) { return MakeConstant(Value(count), TypeId::kInt8); }

std::string FaultOf(const Query& query) {
  try {
    ValidatePlan(query);
    return "";
  } catch (const SqlError& error) {
    EXPECT_EQ(error.state(), SqlState::kInternalError);
    return error.message();
  }
}

// Of the query that returns the rows of `plan`.
std::string Fault(const PlanPtr& plan) {
  return FaultOf({Placed(Move{MoveKind::kReturn}, {plan}, {kSingle}), {}, {}, 100});
}

TEST(ValidatePlan, RootIsOnTheControlNode) {
  EXPECT_EQ(Fault(Table(kHashed, 0)), "");
  EXPECT_THAT(FaultOf({Table(kHashed, 0), {}, {}, 100}), HasSubstr("root"));
}

TEST(ValidatePlan, ColumnsResolve) {
  const auto filter = [](ColumnId id) {
    return Placed(Filter{MakeIsNull(MakeColumn(id, TypeId::kInt4))}, {Table(kArbitrary, 0)},
                  {kArbitrary});
  };
  EXPECT_EQ(Fault(filter(1)), "");
  EXPECT_THAT(Fault(filter(7)), HasSubstr("reads a column"));
}

TEST(ValidatePlan, ColumnsAreDefinedOnce) {
  const Append both{{{9, TypeId::kInt4}}, {{0}, {0}}};
  EXPECT_THAT(Fault(Placed(both, {Table(kHashed, 0), Table(kHashed, 0)}, {kArbitrary})),
              HasSubstr("defined twice"));
}

TEST(ValidatePlan, JoinedRowsMeet) {
  const auto join = [](ColumnId left, ColumnId right) {
    return Joined(JoinKind::kInner, {left, right}, Table(kHashed, 0), Table(kHashed, 2));
  };
  EXPECT_EQ(Fault(join(0, 2)), "");
  EXPECT_THAT(Fault(join(0, 3)), HasSubstr("not hashed on its keys"));
}

TEST(ValidatePlan, ReplicatedRowsAreNotPreserved) {
  const auto join = [](JoinKind kind, Placement::Kind left, Placement::Kind right) {
    return Fault(Joined(kind, {1, 3}, Table(left, 0), Table(right, 2)));
  };
  EXPECT_EQ(join(JoinKind::kLeft, kHashed, kReplicated), "");
  EXPECT_EQ(join(JoinKind::kRight, kReplicated, kHashed), "");
  EXPECT_THAT(join(JoinKind::kLeft, kReplicated, kHashed), HasSubstr("preserved"));
  EXPECT_THAT(join(JoinKind::kSemi, kReplicated, kHashed), HasSubstr("preserved"));
  EXPECT_THAT(join(JoinKind::kFull, kHashed, kReplicated), HasSubstr("preserved"));
}

TEST(ValidatePlan, ReplicatedRowsAreNotUnitedWithDistributedOnes) {
  const auto unite = [](Placement::Kind second) {
    const Append both{{{9, TypeId::kInt4}}, {{0}, {2}}};
    return Fault(Placed(both, {Table(kHashed, 0), Table(second, 2)}, {kArbitrary}));
  };
  EXPECT_EQ(unite(kArbitrary), "");
  EXPECT_THAT(unite(kReplicated), HasSubstr("different places"));
}

TEST(ValidatePlan, PaddedColumnsHoldNoHashKey) {
  const auto claim = [](JoinKind kind, ColumnId key) {
    return Fault(Joined(kind, {0, 2}, Table(kHashed, 0), Table(kHashed, 2), {kHashed, {{key}}}));
  };
  EXPECT_EQ(claim(JoinKind::kInner, 2), "");
  EXPECT_EQ(claim(JoinKind::kLeft, 0), "");
  EXPECT_THAT(claim(JoinKind::kLeft, 2), HasSubstr("does not follow"));
  EXPECT_THAT(claim(JoinKind::kFull, 0), HasSubstr("does not follow"));
}

TEST(ValidatePlan, GroupsAreWhole) {
  const auto group = [](Aggregate aggregate) {
    return Fault(Placed(std::move(aggregate), {Table(kHashed, 0)}, {kArbitrary}));
  };
  EXPECT_EQ(group({{1, 0}}), "");
  EXPECT_EQ(group({{1}, {}, true}), "");
  EXPECT_THAT(group({{1}}), HasSubstr("several nodes"));
  EXPECT_THAT(group({}), HasSubstr("several nodes"));
}

TEST(ValidatePlan, NotInSeesItsWholeList) {
  const auto not_in = [](Placement::Kind list) {
    const Join join{
        .kind = JoinKind::kMark, .keys = {{0, 2}}, .mark = {9, TypeId::kBool}, .null_aware = true};
    return Fault(Placed(join, {Table(kHashed, 0), Table(list, 2)}, {kArbitrary}));
  };
  EXPECT_EQ(not_in(kReplicated), "");
  EXPECT_THAT(not_in(kHashed), HasSubstr("NOT IN"));
}

TEST(ValidatePlan, OffsetAppliesOnce) {
  EXPECT_EQ(Fault(Placed(Limit{Count(5)}, {Table(kHashed, 0)}, {kArbitrary})), "");
  EXPECT_THAT(Fault(Placed(Limit{Count(5), Count(1)}, {Table(kHashed, 0)}, {kArbitrary})),
              HasSubstr("offset"));
}

TEST(ValidatePlan, ReplicasAgree) {
  const ScalarFunction& random = FunctionRegistry::Get().Scalar("random", {});
  const Project project{{{9, random.result}}, {MakeCall(random, {}, random.result)}};
  EXPECT_EQ(Fault(Placed(project, {Table(kArbitrary, 0)}, {kArbitrary})), "");
  EXPECT_THAT(Fault(Placed(project, {Table(kReplicated, 0)}, {kReplicated})), HasSubstr("differ"));
  EXPECT_THAT(Fault(Placed(Limit{Count(5)}, {Table(kReplicated, 0)}, {kReplicated})),
              HasSubstr("differ"));
}

TEST(ValidatePlan, JoinFiltersFollowTheRulesOfPushdown) {
  const PlanPtr scan = Table(kArbitrary, 0, {{7, 0}});
  const auto join = [](JoinKind kind, PlanPtr probe) {
    return Joined(kind, {0, 2, false, 7}, std::move(probe), Table(kReplicated, 2));
  };
  EXPECT_EQ(Fault(join(JoinKind::kInner, scan)), "");
  EXPECT_THAT(Fault(join(JoinKind::kLeft, scan)), HasSubstr("would drop rows"));
  EXPECT_THAT(Fault(join(JoinKind::kInner, Placed(Limit{Count(5)}, {scan}, {kArbitrary}))),
              HasSubstr("cannot reach"));
  const PlanPtr padded =
      Joined(JoinKind::kRight, {0, 4}, Table(kReplicated, 0, {{7, 0}}), Table(kArbitrary, 4));
  EXPECT_THAT(Fault(join(JoinKind::kInner, padded)), HasSubstr("cannot reach"));

  const PlanPtr moved = Placed(Move{MoveKind::kShuffle}, {scan}, {kArbitrary});
  EXPECT_EQ(Fault(join(JoinKind::kInner, moved)), "");
}

TEST(ValidatePlan, OnlySortedRowsAreMerged) {
  const auto merge = [](PlanPtr input) {
    return FaultOf(
        {Placed(Move{MoveKind::kReturn, {}, {{1}}}, {std::move(input)}, {}), {}, {}, 100});
  };
  EXPECT_EQ(merge(Placed(Sort{{{1}}}, {Table(kArbitrary, 0)}, {kArbitrary})), "");
  EXPECT_THAT(merge(Table(kArbitrary, 0)), HasSubstr("not sorted"));
}

}  // namespace
}  // namespace threescore
