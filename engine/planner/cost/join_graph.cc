#include "engine/planner/cost/join_graph.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "engine/planner/draft/properties.h"

namespace threescore::planner {
namespace {

// Even when the counts say that every row has a match, an anti join is written to find some.
constexpr double kLeastUnmatched = 0.1;

bool IsColumnEquality(const Expr& term) {
  return term.kind == ExprKind::kCompare && term.op == CompareOp::kEqual &&
         term.arguments[0]->kind == ExprKind::kColumn &&
         term.arguments[1]->kind == ExprKind::kColumn;
}

// Whether it is a filter that waits for a projection, which then cannot be put off.
bool ReadsProjection(const Node& node) {
  const Filter* filter = node.As<Filter>();
  if (filter == nullptr) return false;
  const Node* below = &node;
  while (!below->Is<Join>()) below = &below->input();
  return !MentionsOnly(*filter->predicate, below->columns);
}

double Work(const Node& node) {
  double work = node.Is<Aggregate, GroupLimit>() ? 15 * node.rows : 0;
  for (const NodePtr& input : node.inputs) {
    work += Work(*input) + input->rows * (node.Is<Filter, Barrier, Project, Append>() ? 0.2 : 4);
  }
  return work;
}

bool IsReplicated(const Node& tree) {
  return !AnyNode(tree, [](const Node& node) {
    const Scan* scan = node.As<Scan>();
    return scan != nullptr ? scan->table->shape.distribution != DistributionKind::kReplicate
                           : node.inputs.empty() || node.Is<Limit>();
  });
}

// The columns by which the rows are likely to be distributed with no move.
std::vector<ColumnId> StoredHashKeys(const Node& node) {
  if (const auto* scan = node.As<Scan>()) {
    std::vector<ColumnId> keys;
    for (const FieldId field : scan->table->shape.hash_keys) {
      const auto found = std::ranges::find(scan->fields, field);
      if (found == scan->fields.end()) return {};
      keys.push_back(scan->columns[found - scan->fields.begin()].id);
    }
    return keys;
  }
  if (node.inputs.empty() || node.Is<Limit, Append>()) return {};
  const Join* join = node.As<Join>();
  return StoredHashKeys(node.input(join != nullptr && TracksRightRows(join->kind) ? 1 : 0));
}

bool Regroups(const Node& node) {
  const auto* aggregate = node.As<Aggregate>();
  if (aggregate == nullptr) return false;
  const ColumnSet stored(StoredHashKeys(node.input()));
  return stored.empty() || !ColumnSet(aggregate->keys).ContainsAll(stored);
}

}  // namespace

const KeyColumn& KeyClass::FirstIn(LeafSet set) const {
  return *std::ranges::find_if(members, [&](const KeyColumn& key) { return set & Bit(key.leaf); });
}

bool JoinGraph::StartsAt(const Node& node) {
  const Join* join = node.As<Join>();
  if (join == nullptr) {
    return node.Is<Filter, Project>() && StartsAt(node.input()) && !CallsVolatile(node.step) &&
           !ReadsProjection(node);
  }
  return join->kind != JoinKind::kFull && !CallsVolatile(node.step);
}

JoinGraph::JoinGraph(NodePtr region) {
  Add(std::move(region), 0);
  FindKeys();
}

LeafSet JoinGraph::AddLeaf(NodePtr node) {
  ColumnSet columns = node->columns;
  leaves.push_back({std::move(node), std::move(columns)});
  return Bit(leaves.size() - 1);
}

LeafSet JoinGraph::Add(NodePtr node, size_t leaves_to_come) {
  if (!StartsAt(*node) || leaves.size() + leaves_to_come + 2 > kMaxLeaves) {
    return AddLeaf(std::move(node));
  }
  if (auto* project = node->As<Project>()) {
    const auto is_mentioned = [&](const Column& column) { return mentioned_.Contains(column.id); };
    if (std::ranges::any_of(project->columns, is_mentioned)) return AddLeaf(std::move(node));
    const LeafSet below = Add(std::move(node->inputs[0]), leaves_to_come);
    projects.push_back(std::move(*project));
    return below;
  }
  mentioned_ = mentioned_ | planner::ColumnsRead(node->step);
  Join* join = node->As<Join>();
  if (join == nullptr || join->kind == JoinKind::kInner) {
    const Exprs own = Conjuncts(join != nullptr ? join->condition : node->As<Filter>()->predicate);
    above_.insert(above_.end(), own.begin(), own.end());
    LeafSet below = 0;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      below |= Add(std::move(node->inputs[i]), leaves_to_come + node->inputs.size() - 1 - i);
    }
    above_.resize(above_.size() - own.size());
    for (const ExprPtr& term : own) terms.push_back({term});
    return below;
  }
  const LeafSet left = Add(std::move(node->inputs[0]), leaves_to_come + 1);
  const LeafSet right = AddLeaf(std::move(node->inputs[1]));
  Leaf& leaf = leaves.back();
  leaf.kind = join->kind;
  leaf.condition = Conjuncts(join->condition);
  leaf.mark = join->mark;
  leaf.test = join->test;
  leaf.reads = planner::ColumnsRead(node->step);
  if (leaf.kind == JoinKind::kMark) leaf.columns.Add(leaf.mark.id);
  leaf.required = Required(leaf, left);
  for (size_t i = leaves.size() - 1; i-- > 0;) {
    if (leaf.required & Bit(i)) leaf.required |= leaves[i].required;
  }
  return left | right;
}

// A join that can fail waits for all of its left input. But as in PostgreSQL, an uncorrelated
// scalar subquery that a term tests runs as soon as that term's tables are there.
LeafSet JoinGraph::Required(const Leaf& leaf, LeafSet left) const {
  const auto harmless = [](const ExprPtr& expr) { return expr == nullptr || IsHarmless(*expr); };
  if (!std::ranges::all_of(leaf.condition, harmless) || !harmless(leaf.test)) return left;
  LeafSet required = LeavesOf(leaf.reads) & left;
  if (leaf.kind == JoinKind::kSingle) {
    const auto tests = [&](const ExprPtr& term) { return Mentions(*term, leaf.columns); };
    const auto term = std::ranges::find_if(above_, tests);
    if (term == above_.end() || !leaf.condition.empty()) return left;
    required |= LeavesOf(ColumnSet(**term)) & left;
  }
  return required != 0 ? required : left;
}

LeafSet JoinGraph::LeavesOf(const ColumnSet& columns) const {
  LeafSet set = 0;
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (leaves[i].columns.ContainsAny(columns)) set |= Bit(i);
  }
  return set;
}

ColumnSet JoinGraph::ColumnsRead() const {
  ColumnSet read = mentioned_;
  for (const Project& project : projects) {
    for (const ExprPtr& expr : project.exprs) read = read | ColumnSet(*expr);
  }
  return read;
}

size_t JoinGraph::ClassOf(ColumnId column) {
  for (size_t i = 0; i < classes.size(); ++i) {
    const std::vector<KeyColumn>& members = classes[i].members;
    if (std::ranges::find(members, column, &KeyColumn::column) != members.end()) return i;
  }
  const LeafSet leaf = LeavesOf(ColumnSet({column}));
  classes.push_back({{{static_cast<size_t>(std::countr_zero(leaf)), column}}, leaf});
  return classes.size() - 1;
}

// Says whether the classes now imply the term.
bool JoinGraph::MergeClasses(const Expr& term) {
  if (!IsColumnEquality(term)) return false;
  const size_t a = ClassOf(term.arguments[0]->column), b = ClassOf(term.arguments[1]->column);
  if (a == b) return true;
  if (classes[a].leaves & classes[b].leaves) return false;
  for (const size_t index : {a, b}) {
    if (leaves[classes[index].members[0].leaf].kind != JoinKind::kInner) return false;
  }
  std::vector<KeyColumn>& members = classes[a].members;
  members.insert(members.end(), classes[b].members.begin(), classes[b].members.end());
  std::ranges::sort(members, {}, &KeyColumn::leaf);
  classes[a].leaves |= classes[b].leaves;
  classes.erase(classes.begin() + b);
  return true;
}

void JoinGraph::Connect(LeafSet set) {
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (set & Bit(i)) leaves[i].neighbours |= set & ~Bit(i);
  }
}

void JoinGraph::FindKeys() {
  std::erase_if(terms, [&](const JoinTerm& term) { return MergeClasses(*term.expr); });
  for (const KeyClass& key_class : classes) Connect(key_class.leaves);
  for (JoinTerm& term : terms) {
    term.leaves = LeavesOf(ColumnSet(*term.expr));
    if (IsEquality(*term.expr)) {
      const LeafSet first = LeavesOf(ColumnSet(*term.expr->arguments[0]));
      const LeafSet second = LeavesOf(ColumnSet(*term.expr->arguments[1]));
      if (second != 0 && (first & second) == 0) term.equality_side = first;
    }
    Connect(term.leaves);
    // A term on the padded side of a left join must see the padding.
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (term.leaves & Bit(i)) term.leaves |= leaves[i].required;
    }
  }
  for (size_t i = 0; i < leaves.size(); ++i) {
    Leaf& leaf = leaves[i];
    for (size_t other = 0; other < i; ++other) {
      if (leaf.required & Bit(other)) Connect(Bit(other) | Bit(i));
    }
    leaf.has_equality = leaf.test != nullptr && IsEquality(*leaf.test);
    for (const ExprPtr& term : leaf.condition) {
      const std::optional<EqualitySides> sides = SplitEquality(*term, leaf.node->columns);
      if (!sides || IsConstant(*sides->outside)) continue;
      leaf.has_equality = true;
      if (!IsColumnEquality(*term)) continue;
      leaf.keys.push_back({ClassOf(sides->outside->column), {i, sides->inside->column}});
    }
  }
}

// A filter leaves a key fewer values, but they are still drawn from all that it had. That is why
// two filtered inputs match less than their distinct counts suggest.
void JoinGraph::MeasureClasses(Estimator& estimator) {
  for (KeyClass& key_class : classes) {
    double shared_domain = HUGE_VAL;
    for (const KeyColumn& key : key_class.members) {
      shared_domain = std::min(shared_domain, estimator.column(key.column).domain);
    }
    for (KeyColumn& key : key_class.members) {
      const Leaf& leaf = leaves[key.leaf];
      key.distinct = std::min(estimator.column(key.column).distinct, leaf.node->rows);
      key.domain = std::max(key.distinct, shared_domain);
      key.filterable = leaf.kind == JoinKind::kInner && estimator.TakesJoinFilter(key.column);
    }
  }
  for (size_t second = 1; second < leaves.size(); ++second) {
    for (size_t first = 0; first < second; ++first) {
      double product = 1, largest = 1, rows = HUGE_VAL;
      for (const KeyClass& key_class : classes) {
        if (!Covers(key_class.leaves, Bit(first) | Bit(second))) continue;
        const KeyColumn &a = key_class.FirstIn(Bit(first)), &b = key_class.FirstIn(Bit(second));
        product *= std::max(a.domain, b.domain);
        largest = std::max({largest, a.domain, b.domain});
        rows = std::min(
            {rows, estimator.column(a.column).origin_rows, estimator.column(b.column).origin_rows});
      }
      const double correction = product / std::max(largest, rows);
      if (correction > 1) composite_keys_.push_back({first, second, correction});
    }
  }
}

void JoinGraph::MeasureAttached(Leaf& leaf, Estimator& estimator) {
  const double rows = leaf.node->rows;
  double product = 1, largest = 1, origin_rows = HUGE_VAL, matched = 1;
  for (Leaf::Key& key : leaf.keys) {
    const ColumnEstimate& own = estimator.column(key.own.column);
    const KeyColumn& other = classes[key.key_class].FirstIn(leaf.required);
    key.own.distinct = std::min(own.distinct, rows);
    key.own.domain =
        std::max({key.own.distinct, other.distinct, std::min(own.domain, other.domain)});
    key.own.filterable = estimator.TakesJoinFilter(key.own.column);
    product *= key.own.domain;
    largest = std::max(largest, key.own.domain);
    origin_rows =
        std::min({origin_rows, own.origin_rows, estimator.column(other.column).origin_rows});
    matched = std::min(matched, key.own.distinct / key.own.domain);
  }
  double matches = rows / std::min(product, std::max(largest, origin_rows));
  for (const ExprPtr& term : leaf.condition) {
    if (!IsColumnEquality(*term)) matches *= estimator.Selectivity(*term);
  }
  matched = std::min(matched, matches);
  leaf.factor = 1;
  if (leaf.kind == JoinKind::kLeft) leaf.factor = matches + (1 - matched);
  if (leaf.kind == JoinKind::kSemi) leaf.factor = matched;
  if (leaf.kind == JoinKind::kAnti) leaf.factor = std::max(1 - matched, kLeastUnmatched);
}

void JoinGraph::Measure(Estimator& estimator, const ColumnSet& needed) {
  MeasureClasses(estimator);
  for (JoinTerm& term : terms) term.selectivity = estimator.Selectivity(*term.expr);
  for (Leaf& leaf : leaves) {
    leaf.factor = leaf.node->rows;
    if (leaf.kind != JoinKind::kInner) MeasureAttached(leaf, estimator);
    leaf.bytes = estimator.Bytes(leaf.node->columns & needed);
    leaf.work = Work(*leaf.node);
    leaf.replicated = IsReplicated(*leaf.node);
    leaf.regroups = !leaf.replicated && AnyNode(*leaf.node, Regroups);
    for (const ColumnId column : StoredHashKeys(*leaf.node)) {
      ClassSet found = 0;
      for (const Leaf::Key& key : leaf.keys) {
        if (key.own.column == column) found = Bit(key.key_class);
      }
      for (size_t i = 0; i < classes.size() && found == 0; ++i) {
        const std::vector<KeyColumn>& members = classes[i].members;
        if (std::ranges::find(members, column, &KeyColumn::column) != members.end()) found = Bit(i);
      }
      leaf.hashed_on = found == 0 ? 0 : leaf.hashed_on | found;
      if (found == 0) break;
    }
  }
}

double JoinGraph::Rows(LeafSet set) const {
  if (std::has_single_bit(set)) return leaves[std::countr_zero(set)].node->rows;
  // Dozens of large tables would overflow a double before their keys divide them.
  long double rows = 1;
  for (LeafSet rest = set; rest != 0; rest &= rest - 1)
    rows *= leaves[std::countr_zero(rest)].factor;
  for (const KeyClass& key_class : classes) {
    if (std::popcount(key_class.leaves & set) < 2) continue;
    double smallest = HUGE_VAL;
    for (const KeyColumn& key : key_class.members) {
      if ((set & Bit(key.leaf)) == 0) continue;
      rows /= key.domain;
      smallest = std::min(smallest, key.domain);
    }
    rows *= smallest;
  }
  LeafSet corrected = 0;
  for (const CompositeKey& key : composite_keys_) {
    if (!Covers(set, Bit(key.first) | Bit(key.second)) || (corrected & Bit(key.second))) continue;
    rows *= key.correction;
    corrected |= Bit(key.second);
  }
  for (const JoinTerm& term : terms) {
    if (Covers(set, term.leaves)) rows *= term.selectivity;
  }
  return std::clamp<long double>(rows, 1, Estimator::kMaxRows);
}

}  // namespace threescore::planner
