#include "engine/system/definition.h"

#include <algorithm>
#include <set>

#include "engine/base/error.h"
#include "engine/functions/row_generators.h"
#include "engine/plan/plan.h"
#include "engine/vector/transform.h"

namespace threescore {

SystemColumn::SystemColumn(std::string_view name, Type type, Cell usual)
    : name(name), type(std::move(type)), usual(std::move(usual.value)) {}

// One column. While all its rows have been the same, it only counts them.
struct SystemRows::Builder {
  void Append(const Value& value, size_t row) {
    if (row == 0) first = value;
    if (same_rows == row && (value.is_null() ? first.is_null() : value.IdenticalTo(first))) {
      ++same_rows;
      return;
    }
    while (nulls.size() < same_rows) Store(first);
    Store(value);
  }

  void Store(const Value& value) {
    nulls.push_back(value.is_null());
    if (held == Representation::kInteger) {
      integers.push_back(value.is_null() ? 0 : value.integer());
    } else if (held == Representation::kString) {
      strings.AddRow(value.is_null() ? std::string_view() : value.string());
    } else {
      others.push_back(value);
    }
  }

  Representation held = Representation::kInteger;
  Value usual;
  const Value* given = nullptr;  // By the row that is being added.
  Value first;
  size_t same_rows = 0;
  std::vector<uint8_t> nulls;
  std::vector<int64_t> integers;
  StringBuilder strings;
  std::vector<Value> others;
};

SystemRows::SystemRows(const std::vector<SystemColumn>& columns, const std::vector<bool>& wanted,
                       const SystemScan& scan)
    : columns_(columns), scan_(scan), builders_(columns.size()) {
  for (size_t i = 0; i < columns.size(); ++i) {
    builders_[i].held = columns[i].type.representation();
    builders_[i].usual = columns[i].usual;
    if (wanted[i]) wanted_.push_back(i);
  }
}

SystemRows::~SystemRows() = default;

size_t SystemRows::PositionOf(std::string_view column, size_t first_guess) const {
  for (size_t i = first_guess; i < columns_.size(); ++i) {
    if (columns_[i].name == column) return i;
  }
  if (first_guess > 0) return PositionOf(column);
  throw SqlError(SqlState::kInternalError, "{} has no column {}", scan_.name, column);
}

void SystemRows::Add(Cells cells) {
  for (size_t position = 0; const auto& [name, cell] : cells) {
    position = PositionOf(name, position);
    builders_[position++].given = &cell.value;
  }
  for (const size_t position : wanted_) {
    Builder& builder = builders_[position];
    const Value* given = std::exchange(builder.given, nullptr);
    builder.Append(given != nullptr ? *given : builder.usual, size_);
  }
  ++size_;
}

void SystemRows::SetUsual(Cells cells) {
  for (size_t position = 0; const auto& [name, cell] : cells) {
    position = PositionOf(name, position);
    builders_[position++].usual = cell.value;
  }
}

void SystemRows::SetUsualOfType(TypeId type, const Cell& cell) {
  for (const size_t position : wanted_) {
    if (columns_[position].type.id == type) builders_[position].usual = cell.value;
  }
}

bool SystemRows::Wants(std::string_view column) const {
  return std::ranges::binary_search(wanted_, PositionOf(column));
}

bool SystemRows::WantsLive(std::string_view column) {
  reusable_ &= !Wants(column);
  return Wants(column);
}

const std::vector<Value>* SystemRows::KeysOf(std::string_view column) {
  const auto key = std::ranges::find(scan_.keys, PositionOf(column), &SystemScan::Key::position);
  if (key == scan_.keys.end()) return nullptr;
  reusable_ = false;
  return &key->values;
}

Vector SystemRows::Finish(size_t column) {
  Builder& builder = builders_[column];
  const Type& type = columns_[column].type;
  if (size_ == 0) return Vector::FromValues(type, {});
  if (builder.same_rows == size_) return Vector::Constant(type, builder.first, size_);
  if (!builder.others.empty()) return Vector::FromValues(type, builder.others);
  Vector vector;
  if (builder.held == Representation::kString) {
    vector = builder.strings.Finish();
  } else {
    vector = Vector::Allocate(Layout::kInt64, size_);
    std::ranges::copy(builder.integers, vector.mutable_values<int64_t>());
    vector = Narrow(vector);
  }
  if (std::ranges::count(builder.nulls, 1) > 0) {
    vector.nulls = AllocateArray<uint8_t>(size_);
    std::ranges::copy(builder.nulls, vector.nulls.get());
  }
  return vector;
}

void ForEachRelation(const SystemContext& context, SystemRows& rows, RelationColumns columns,
                     const std::function<void(const Relation&)>& visit) {
  const Database& database = context.catalog.database();
  std::set<Oid> oids;
  if (const auto* keys = columns.oid.empty() ? nullptr : rows.KeysOf(columns.oid)) {
    for (const Value& oid : *keys) oids.insert(oid.integer());
  } else if (const auto* names = columns.name.empty() ? nullptr : rows.KeysOf(columns.name)) {
    database.schemas.ForEach([&](const Schema& schema) {
      for (const Value& name : *names) {
        const Relation* relation = database.relations.Find(name.string(), schema.oid);
        if (relation != nullptr) oids.insert(relation->oid);
      }
    });
  } else {
    return database.relations.ForEach(visit);
  }
  for (const Oid oid : oids) {
    if (const Relation* relation = database.relations.Find(oid)) visit(*relation);
  }
}

std::unique_ptr<RowGenerator> MakeRows(const Call& call, RowsMaker make) {
  const SystemContext context = call.environment.session->system_context();
  std::vector<uint32_t> counts(call.rows);
  std::vector<Value> arguments(call.arguments.size()), all;
  for (size_t row = 0; row < call.rows; ++row) {
    if (IsNullRow(call, row)) continue;
    call.environment.CheckCancelled();
    for (size_t i = 0; i < arguments.size(); ++i) {
      arguments[i] = call.arguments[i].ValueAt(call.argument_types[i], row);
    }
    std::vector<Value> made = make(context, arguments);
    counts[row] = made.size();
    std::ranges::move(made, std::back_inserter(all));
  }
  return GenerateAll(counts, Vector::FromValues(call.result_type, all));
}

Type RecordOf(std::initializer_list<std::pair<std::string_view, Type>> columns) {
  std::vector<Type> types;
  std::vector<std::string> names;
  for (const auto& [name, type] : columns) {
    names.emplace_back(name);
    types.push_back(type);
  }
  return Type::RecordOf(std::move(types), std::move(names));
}

Value Record(std::initializer_list<Cell> cells) { return Cell(std::vector(cells)).value; }

}  // namespace threescore
