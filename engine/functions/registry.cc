#include "engine/functions/registry.h"

#include <algorithm>
#include <deque>
#include <set>
#include <unordered_map>

#include "engine/base/serial.h"

namespace threescore {

// Each is defined in the file of its name.
void RegisterIntegerOperators(FunctionRegistry& registry);
void RegisterFloatOperators(FunctionRegistry& registry);
void RegisterNumericOperators(FunctionRegistry& registry);
void RegisterLikeOperators(FunctionRegistry& registry);
void RegisterCasts(FunctionRegistry& registry);
void RegisterConflictFunctions(FunctionRegistry& registry);
void RegisterExactMath(FunctionRegistry& registry);
void RegisterFloatMath(FunctionRegistry& registry);
void RegisterSubstrings(FunctionRegistry& registry);
void RegisterStringFunctions(FunctionRegistry& registry);
void RegisterLetterCase(FunctionRegistry& registry);
void RegisterRegexFunctions(FunctionRegistry& registry);
void RegisterSimilar(FunctionRegistry& registry);
void RegisterByteaFunctions(FunctionRegistry& registry);
void RegisterDigests(FunctionRegistry& registry);
void RegisterByteEncodings(FunctionRegistry& registry);
void RegisterCharacterEncodings(FunctionRegistry& registry);
void RegisterUnicodeFunctions(FunctionRegistry& registry);
void RegisterParseIdent(FunctionRegistry& registry);
void RegisterTrigonometry(FunctionRegistry& registry);
void RegisterWidthBucket(FunctionRegistry& registry);
void RegisterDatetimeOperators(FunctionRegistry& registry);
void RegisterDatetimeFunctions(FunctionRegistry& registry);
void RegisterExtract(FunctionRegistry& registry);
void RegisterZoneFunctions(FunctionRegistry& registry);
void RegisterOverlaps(FunctionRegistry& registry);
void RegisterDatePrinting(FunctionRegistry& registry);
void RegisterDateReading(FunctionRegistry& registry);
void RegisterNumberPrinting(FunctionRegistry& registry);
void RegisterNumberReading(FunctionRegistry& registry);
void RegisterFormat(FunctionRegistry& registry);
void RegisterRandom(FunctionRegistry& registry);
void RegisterGenericFunctions(FunctionRegistry& registry);
void RegisterArrayBuilding(FunctionRegistry& registry);
void RegisterArrayParts(FunctionRegistry& registry);
void RegisterArraySearch(FunctionRegistry& registry);
void RegisterArrayStrings(FunctionRegistry& registry);
void RegisterArrayAgg(FunctionRegistry& registry);
void RegisterVariadicCall(FunctionRegistry& registry);
void RegisterRecordFunctions(FunctionRegistry& registry);
void RegisterJsonReading(FunctionRegistry& registry);
void RegisterJsonBuilding(FunctionRegistry& registry);
void RegisterJsonEditing(FunctionRegistry& registry);
void RegisterJsonRecords(FunctionRegistry& registry);
void RegisterPathFunctions(FunctionRegistry& registry);
void RegisterBitFunctions(FunctionRegistry& registry);
void RegisterInetFunctions(FunctionRegistry& registry);
void RegisterTypeFunctions(FunctionRegistry& registry);
void RegisterSeries(FunctionRegistry& registry);
void RegisterTsqlDates(FunctionRegistry& registry);
void RegisterTsqlFunctions(FunctionRegistry& registry);
void RegisterFromFunctions(FunctionRegistry& registry);
void RegisterAggregateFunctions(FunctionRegistry& registry);
void RegisterWindowFunctions(FunctionRegistry& registry);
void RegisterSessionFunctions(FunctionRegistry& registry);
void RegisterSequenceFunctions(FunctionRegistry& registry);

namespace {

// The functions of one kind.
template <typename Function>
class Table {
 public:
  Function& Add(Function function) {
    function.id = functions_.size();
    Function& added = functions_.emplace_back(std::move(function));
    overloads_[added.name].push_back(&added);
    return added;
  }

  std::span<const Function* const> Named(std::string_view name) const {
    const auto found = overloads_.find(name);
    if (found == overloads_.end()) return {};
    return found->second;
  }

  const Function& Exactly(std::string_view name, std::initializer_list<TypeId> types) const {
    for (const Function* function : Named(name)) {
      if (std::ranges::equal(function->arguments, types, {}, &Type::id)) return *function;
    }
    throw SqlError(SqlState::kInternalError, "function {} lacks an overload", name);
  }

  void AddNames(std::set<std::string_view>& names) const {
    for (const Function& function : functions_) names.insert(function.name);
  }

  const Function& ById(uint32_t id) const {
    if (id >= functions_.size()) ByteReader::ThrowMalformed();
    return functions_[id];
  }

 private:
  std::deque<Function> functions_;  // Never moves them.
  std::unordered_map<std::string_view, std::vector<const Function*>> overloads_;
};

std::vector<void (*)(FunctionRegistry&)>& Extensions() {
  static std::vector<void (*)(FunctionRegistry&)> extensions;
  return extensions;
}

}  // namespace

struct FunctionRegistry::Tables {
  Table<ScalarFunction> scalars;
  Table<AggregateFunction> aggregates;
  Table<TableFunction> table_functions;
};

FunctionRegistry::FunctionRegistry() : tables_(std::make_unique<Tables>()) {
  // One may look up those before it, through its argument.
  RegisterIntegerOperators(*this);
  RegisterFloatOperators(*this);
  RegisterNumericOperators(*this);
  RegisterLikeOperators(*this);
  RegisterCasts(*this);
  RegisterExactMath(*this);
  RegisterFloatMath(*this);
  RegisterSubstrings(*this);
  RegisterStringFunctions(*this);
  RegisterLetterCase(*this);
  RegisterRegexFunctions(*this);
  RegisterSimilar(*this);
  RegisterByteaFunctions(*this);
  RegisterDigests(*this);
  RegisterByteEncodings(*this);
  RegisterCharacterEncodings(*this);
  RegisterUnicodeFunctions(*this);
  RegisterParseIdent(*this);
  RegisterTrigonometry(*this);
  RegisterWidthBucket(*this);
  RegisterDatetimeOperators(*this);
  RegisterDatetimeFunctions(*this);
  RegisterExtract(*this);
  RegisterZoneFunctions(*this);
  RegisterOverlaps(*this);
  RegisterDatePrinting(*this);
  RegisterDateReading(*this);
  RegisterNumberPrinting(*this);
  RegisterNumberReading(*this);
  RegisterFormat(*this);
  RegisterRandom(*this);
  RegisterGenericFunctions(*this);
  RegisterArrayBuilding(*this);
  RegisterArrayParts(*this);
  RegisterArraySearch(*this);
  RegisterArrayStrings(*this);
  RegisterArrayAgg(*this);
  RegisterVariadicCall(*this);
  RegisterRecordFunctions(*this);
  RegisterJsonReading(*this);
  RegisterJsonBuilding(*this);
  RegisterJsonEditing(*this);
  RegisterJsonRecords(*this);
  RegisterPathFunctions(*this);
  RegisterBitFunctions(*this);
  RegisterInetFunctions(*this);
  RegisterTypeFunctions(*this);
  RegisterSeries(*this);
  RegisterTsqlDates(*this);
  RegisterTsqlFunctions(*this);
  RegisterFromFunctions(*this);
  RegisterAggregateFunctions(*this);
  RegisterWindowFunctions(*this);
  RegisterSessionFunctions(*this);
  RegisterSequenceFunctions(*this);
  RegisterConflictFunctions(*this);
  for (const auto add : Extensions()) add(*this);
}

FunctionRegistry::~FunctionRegistry() = default;

void FunctionRegistry::Extend(void (*add)(FunctionRegistry&)) { Extensions().push_back(add); }

const FunctionRegistry& FunctionRegistry::Get() {
  static const FunctionRegistry kRegistry;
  return kRegistry;
}

std::span<const ScalarFunction* const> FunctionRegistry::Scalars(std::string_view name) const {
  return tables_->scalars.Named(name);
}

std::span<const AggregateFunction* const> FunctionRegistry::Aggregates(
    std::string_view name) const {
  return tables_->aggregates.Named(name);
}

std::span<const TableFunction* const> FunctionRegistry::TableFunctions(
    std::string_view name) const {
  return tables_->table_functions.Named(name);
}

std::vector<const Signature*> FunctionRegistry::Overloads(std::string_view name) const {
  std::vector<const Signature*> all;
  const auto add = [&](auto overloads) {
    all.insert(all.end(), overloads.begin(), overloads.end());
  };
  add(Scalars(name));
  add(Aggregates(name));
  add(TableFunctions(name));
  return all;
}

std::vector<std::string_view> FunctionRegistry::Names() const {
  std::set<std::string_view> names;
  tables_->scalars.AddNames(names);
  tables_->aggregates.AddNames(names);
  tables_->table_functions.AddNames(names);
  return {names.begin(), names.end()};
}

const ScalarFunction& FunctionRegistry::Scalar(std::string_view name,
                                               std::initializer_list<TypeId> types) const {
  return tables_->scalars.Exactly(name, types);
}

const AggregateFunction& FunctionRegistry::Aggregate(std::string_view name,
                                                     std::initializer_list<TypeId> types) const {
  return tables_->aggregates.Exactly(name, types);
}

const ScalarFunction& FunctionRegistry::ScalarById(uint32_t id) const {
  return tables_->scalars.ById(id);
}

const AggregateFunction& FunctionRegistry::AggregateById(uint32_t id) const {
  return tables_->aggregates.ById(id);
}

const TableFunction& FunctionRegistry::TableFunctionById(uint32_t id) const {
  return tables_->table_functions.ById(id);
}

ScalarFunction& FunctionRegistry::Add(ScalarFunction function) {
  return tables_->scalars.Add(std::move(function));
}

AggregateFunction& FunctionRegistry::Add(AggregateFunction function) {
  return tables_->aggregates.Add(std::move(function));
}

TableFunction& FunctionRegistry::Add(TableFunction function) {
  return tables_->table_functions.Add(std::move(function));
}

}  // namespace threescore
