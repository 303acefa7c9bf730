#include "engine/monitoring/workload.h"

#include <algorithm>
#include <bit>

namespace threescore {
namespace {

constexpr size_t kMaxShapes = 2000, kMaxTables = 20'000;
// A syntax tree takes some tens of times the bytes of its text.
constexpr size_t kMaxExampleBytes = size_t{2} << 20;

class ShapeHash {
 public:
  void Add(uint64_t number) {
    constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;
    hash_ = (std::rotl(hash_, 23) ^ number) * kMultiplier;
  }
  void AddColumnsOf(const Expr& expr) {
    if (expr.kind == ExprKind::kColumn) Add(expr.column);
    for (const ExprPtr& argument : expr.arguments) AddColumnsOf(*argument);
  }
  void AddNode(const Plan& plan) {
    Add(plan.step.index());
    for (const Column& column : plan.output) Add(column.id);
    if (const auto* scan = plan.As<Scan>()) {
      Add(scan->table->shape.oid);
      for (const FieldId field : scan->fields) Add(field);
      if (scan->filter != nullptr) AddColumnsOf(*scan->filter);
    } else if (const auto* join = plan.As<Join>()) {
      for (const JoinKey& key : join->keys) Add(uint64_t{key.left} << 32 | key.right);
    } else if (const auto* aggregate = plan.As<Aggregate>()) {
      for (const ColumnId key : aggregate->keys) Add(key);
    }
  }
  uint64_t value() const { return hash_; }

 private:
  uint64_t hash_ = 0;
};

// Drops the half that was used longest ago.
void ForgetOlderHalf(auto& entries) {
  std::vector<uint64_t> uses;
  uses.reserve(entries.size());
  for (const auto& [key, entry] : entries) uses.push_back(entry.last_use);
  const auto middle = uses.begin() + static_cast<ptrdiff_t>((uses.size() - 1) / 2);
  std::ranges::nth_element(uses, middle);
  std::erase_if(entries, [&](const auto& entry) { return entry.second.last_use <= *middle; });
}

}  // namespace

void Workload::NoteQuery(Oid database, Oid user, const PlanSteps& plan,
                         const std::function<StatementExample()>& make_example) {
  ShapeHash hash;
  hash.Add(uint64_t{database} << 32 | user);
  for (const PlanSteps::Member& member : plan.members) hash.AddNode(*member.plan);

  const std::scoped_lock lock(mutex_);
  auto found = shapes_.find(hash.value());
  if (found == shapes_.end()) {
    auto example = std::make_shared<const StatementExample>(make_example());
    if (example->bytes > kMaxExampleBytes / 8) return;
    while (shapes_.size() >= kMaxShapes || example_bytes_ > kMaxExampleBytes) {
      ForgetOlderHalf(shapes_);
      example_bytes_ = 0;
      for (const auto& [key, shape] : shapes_) example_bytes_ += shape.example->bytes;
    }
    example_bytes_ += example->bytes;
    found = shapes_.emplace(hash.value(), RecordedShape{database, user, std::move(example)}).first;
    for (const PlanSteps::Member& member : plan.members) {
      if (const auto* scan = member.plan->As<Scan>()) {
        Touch(database, scan->table->shape.oid).was_read = true;
      }
    }
  }
  ++found->second.runs;
  found->second.last_use = ++uses_;
}

TableChanges& Workload::Touch(Oid database, Oid table) {
  if (tables_.size() >= kMaxTables) ForgetOlderHalf(tables_);
  TableChanges& changes = tables_[{database, table}];
  changes.last_use = ++uses_;
  return changes;
}

void Workload::NoteAppend(Oid database, Oid table) {
  const std::scoped_lock lock(mutex_);
  TableChanges& changes = Touch(database, table);
  changes.appends = changes.was_read ? changes.appends + 1 : 1;
}

void Workload::NoteRewrite(Oid database, Oid table, const std::vector<FieldId>& updated) {
  const std::scoped_lock lock(mutex_);
  TableChanges& changes = Touch(database, table);
  ++changes.rewrites;
  changes.updated.insert(updated.begin(), updated.end());
}

std::vector<RecordedShape> Workload::Shapes(Oid database) const {
  std::vector<RecordedShape> shapes;
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, shape] : shapes_) {
    if (shape.database == database) shapes.push_back(shape);
  }
  std::ranges::sort(shapes, {}, &RecordedShape::last_use);
  return shapes;
}

TableChanges Workload::ChangesOf(Oid database, Oid table) const {
  const std::scoped_lock lock(mutex_);
  const auto found = tables_.find({database, table});
  return found != tables_.end() ? found->second : TableChanges();
}

}  // namespace threescore
