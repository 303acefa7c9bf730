// Functions and aggregates that make json and jsonb of SQL values.
#include "engine/functions/arrays/array_agg.h"
#include "engine/functions/arrays/array_support.h"
#include "engine/functions/json/json_column.h"
#include "engine/functions/json/json_support.h"
#include "engine/vector/nullable_strings.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

constexpr JsonSpacing kSpaced{", ", " : "};

std::vector<JsonColumn> ColumnsOf(const Call& call) {
  std::vector<JsonColumn> columns;
  columns.reserve(call.arguments.size());
  for (const Vector& argument : call.arguments) {
    columns.emplace_back(call.argument_types[columns.size()], argument, call.environment.format);
  }
  return columns;
}

// A second argument asks for a line for each item.
Vector ToJson(const Call& call) {
  const JsonColumn column(call.argument_types[0], call.arguments[0], call.environment.format);
  return WriteJsonRows(call, [&](size_t row, JsonWriter& writer) {
    const bool has_lines = call.arguments.size() > 1 && IntegerAt(call.arguments[1], row) != 0;
    column.Write(row, writer, {has_lines ? ",\n " : ","});
    return true;
  });
}

Vector BuildArray(const Call& call) {
  const std::vector<JsonColumn> columns = ColumnsOf(call);
  return WriteJsonRows(call, [&](size_t row, JsonWriter& writer) {
    writer.Begin(JsonKind::kArray, kSpaced);
    for (const JsonColumn& column : columns) column.Write(row, writer);
    writer.End();
    return true;
  });
}

// With the same keys in every row, a json is a fixed text with the values set in.
Vector FillInObjects(const Call& call, std::span<const JsonColumn> columns) {
  JsonTextWriter writer;
  std::vector<std::string> between;
  size_t start = 0;
  writer.Begin(JsonKind::kObject, kSpaced);
  for (size_t i = 0; i < columns.size(); i += 2) {
    columns[i].WriteKey(0, writer);
    between.emplace_back(writer.bytes().substr(start));
    writer.Null();
    start = writer.bytes().size();
  }
  writer.End();
  between.emplace_back(writer.bytes().substr(start));

  StringBuilder objects(call.rows);
  for (size_t row = 0; row < call.rows; ++row) {
    call.environment.CheckCancelled();
    for (size_t i = 0; i < columns.size(); i += 2) {
      writer.Clear();
      columns[i + 1].Write(row, writer);
      objects.Append(between[i / 2]);
      objects.Append(writer.bytes());
    }
    objects.AddRow(between.back());
  }
  return objects.Finish();
}

Vector BuildObject(const Call& call) {
  if (call.arguments.size() % 2 != 0) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   "argument list must have even number of elements")
        .Hint("The arguments of {}_build_object() must consist of alternating keys and values.",
              InfoOf(call.result_type.id).name);
  }
  const std::vector<JsonColumn> columns = ColumnsOf(call);
  bool has_fixed_keys = call.result_type.id == TypeId::kJson && call.rows > 1;
  for (size_t i = 0; has_fixed_keys && i < columns.size(); i += 2)
    has_fixed_keys = call.arguments[i].constant && !columns[i].IsNull(0);
  if (has_fixed_keys) return FillInObjects(call, columns);
  return WriteJsonRows(call, [&](size_t row, JsonWriter& writer) {
    writer.Begin(JsonKind::kObject, kSpaced);
    for (size_t i = 0; i < columns.size(); i += 2) {
      if (columns[i].IsNull(row)) ThrowJsonMisuse("argument {}: key must not be null", i + 1);
      columns[i].WriteKey(row, writer);
      columns[i + 1].Write(row, writer);
    }
    writer.End();
    return true;
  });
}

void CheckPairs(const ArrayShape& shape) {
  if (shape.dimensions > 2) throw WrongSubscriptCount();
  if (shape.dimensions == 1 && shape.lengths[0] % 2 != 0) {
    throw SqlError(SqlState::kArraySubscriptError, "array must have even number of elements");
  }
  if (shape.dimensions == 2 && shape.lengths[1] != 2) {
    throw SqlError(SqlState::kArraySubscriptError, "array must have two columns");
  }
}

void CheckParallel(const ArrayShape& keys, const ArrayShape& values) {
  if (keys.dimensions > 1 || keys.dimensions != values.dimensions) throw WrongSubscriptCount();
  if (keys.lengths != values.lengths) {
    throw SqlError(SqlState::kArraySubscriptError, "mismatched array dimensions");
  }
}

// Of one array with keys and values by turns, or of an array of each.
Vector ObjectOfTexts(const Call& call) {
  const bool paired = call.arguments.size() == 1;
  KeysArgument first(call.arguments.front()), last(call.arguments.back());
  return WriteJsonRows(call, [&](size_t row, JsonWriter& writer) {
    const ArrayShape shape = ShapeAt(call.arguments[0], row);
    paired ? CheckPairs(shape) : CheckParallel(shape, ShapeAt(call.arguments[1], row));
    const JsonKeys &keys = first.At(row), &values = last.At(row);
    writer.Begin(JsonKind::kObject, kSpaced);
    for (size_t i = 0; i < keys.size(); ++i) {
      if (!keys[i]) {
        throw SqlError(SqlState::kNullValueNotAllowed, "null value not allowed for object key");
      }
      writer.Key(*keys[i]);
      if (paired) ++i;
      values[i] ? writer.String(*values[i]) : writer.Null();
    }
    writer.End();
    return true;
  });
}

// Of one argument it makes arrays, and of two, objects.
class JsonAggregator final : public Accumulator {
 public:
  JsonAggregator(TypeId result, std::span<const Type> types)
      : result_(result), types_(types.begin(), types.end()) {
    for (const Type& type : types) collectors_.emplace_back(type);
  }

  void Update(std::span<const Vector> arguments, const Groups& groups) override {
    for (size_t i = 0; i < collectors_.size(); ++i)
      collectors_[i].Update(arguments.subspan(i), groups);
  }

  Vector Finish(size_t group_count) override {
    Vector groups;
    Printer columns{types_, *environment};
    for (GroupCollector& collector : collectors_) {
      groups = collector.Finish(group_count);
      columns.all.push_back(FlatElements(groups));
    }
    const std::unique_ptr<JsonWriter> writer = MakeJsonWriter(result_);
    NullableStrings results;
    for (size_t group = 0; group < group_count; ++group) {
      const ArrayEntry rows = EntryAt(groups, group);
      writer->Clear();
      types_.size() == 1 ? WriteArray(columns, rows, *writer) : WriteObject(columns, rows, *writer);
      results.Add(rows.length > 0 ? std::optional(writer->bytes()) : std::nullopt);
    }
    return results.Finish();
  }

  size_t MemoryBytes() const override {
    size_t bytes = 0;
    for (const GroupCollector& collector : collectors_) bytes += collector.MemoryBytes();
    return bytes;
  }

 private:
  // Makes the collected rows ready a batch at a time.
  struct Printer {
    // Gives the row's place in `ready`.
    size_t TurnTo(size_t row) {
      if (row - first < count) return row - first;
      environment.CheckCancelled();
      first = row;
      count = std::min(kBatchRows, all[0].size - row);
      ready.clear();
      for (size_t i = 0; i < all.size(); ++i) {
        ready.emplace_back(types[i], Slice(all[i], first, count), environment.format);
      }
      return 0;
    }

    const std::vector<Type>& types;
    const Environment& environment;
    std::vector<Vector> all;
    std::vector<JsonColumn> ready;
    size_t first = 0, count = 0;
  };

  static void WriteArray(Printer& columns, ArrayEntry rows, JsonWriter& writer) {
    writer.Begin(JsonKind::kArray, kSpaced);
    for (size_t i = 0; i < rows.length; ++i) {
      const size_t row = columns.TurnTo(rows.offset + i);
      const JsonColumn& column = columns.ready[0];
      if (column.is_structured()) writer.SetComma(column.IsNull(row) ? ", " : ", \n ");
      column.Write(row, writer);
    }
    writer.End();
  }

  static void WriteObject(Printer& columns, ArrayEntry rows, JsonWriter& writer) {
    writer.Begin(JsonKind::kObject, {", ", " : ", " "});
    for (size_t i = 0; i < rows.length; ++i) {
      const size_t row = columns.TurnTo(rows.offset + i);
      if (columns.ready[0].IsNull(row)) ThrowJsonMisuse("field name must not be null");
      columns.ready[0].WriteKey(row, writer);
      columns.ready[1].Write(row, writer);
    }
    writer.End();
  }

  TypeId result_;
  std::vector<Type> types_;
  std::vector<GroupCollector> collectors_;
};

template <TypeId kResult>
std::unique_ptr<Accumulator> MakeAggregator(std::span<const Type> types) {
  return std::make_unique<JsonAggregator>(kResult, types);
}

template <typename Doc>
void RegisterBuilding(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr TypeId kDoc = kTypeOfDoc<Doc>;
  const auto name = JsonFunctionName<Doc>;
  AddScalar(registry, fmt::format("to_{}", InfoOf(kDoc).name), {kAnyElement}, kDoc, ToJson,
            kStable);
  for (const auto build : {BuildArray, BuildObject}) {
    const std::string_view stem = build == BuildArray ? "build_array" : "build_object";
    AddScalar(registry, name(stem), {}, kDoc, build, kStable);
    AddScalar(registry, name(stem), {kAny}, kDoc, build, kStable | kSeesNulls | kVariadic);
  }
  const Type texts = Type::ArrayOf(kText);
  AddScalar(registry, name("object"), {texts}, kDoc, ObjectOfTexts);
  AddScalar(registry, name("object"), {texts, texts}, kDoc, ObjectOfTexts);
  registry.Add(AggregateFunction{{name("agg"), {kAnyElement}, kDoc}, MakeAggregator<kDoc>});
  registry.Add(AggregateFunction{{name("object_agg"), {kAny, kAny}, kDoc}, MakeAggregator<kDoc>});
}

}  // namespace

void RegisterJsonBuilding(FunctionRegistry& registry) {
  using enum TypeId;
  RegisterBuilding<JsonText>(registry);
  RegisterBuilding<Jsonb>(registry);
  AddScalars(registry, {{"array_to_json", {kArray}, kJson, ToJson, kStable},
                        {"array_to_json", {kArray, kBool}, kJson, ToJson, kStable},
                        {"row_to_json", {kRecord}, kJson, ToJson, kStable},
                        {"row_to_json", {kRecord, kBool}, kJson, ToJson, kStable}});
}

}  // namespace threescore
