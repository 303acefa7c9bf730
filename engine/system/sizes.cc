// The functions that tell how large things are. They add up sizes that the catalog holds.
#include <algorithm>

#include "engine/system/catalog_oids.h"
#include "engine/system/definition.h"
#include "engine/system/relation_facts.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

using OptionalSize = std::optional<int64_t>;

constexpr std::string_view kUnits[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};

// A table is nothing but its column files, and these hold its indexes too.
OptionalSize RelationSize(const CatalogView& catalog, int64_t oid) {
  const Relation* relation = catalog.FindRelation(oid);
  return relation != nullptr ? OptionalSize(StoredBytes(*relation)) : std::nullopt;
}

OptionalSize IndexesSize(const CatalogView& catalog, int64_t oid) {
  return catalog.FindRelation(oid) != nullptr ? OptionalSize(0) : std::nullopt;
}

OptionalSize ForkSize(const CatalogView& catalog, int64_t oid, std::string_view fork) {
  if (fork == "main") return RelationSize(catalog, oid);
  if (fork == "fsm" || fork == "vm" || fork == "init") return IndexesSize(catalog, oid);
  throw SqlError(SqlState::kInvalidParameterValue, "invalid fork name")
      .Hint(R"(Valid fork names are "main", "fsm", "vm", and "init".)");
}

int64_t BytesOf(const Database& database) {
  uint64_t bytes = 0;
  database.relations.ForEach([&](const Relation& relation) { bytes += StoredBytes(relation); });
  return bytes;
}

OptionalSize DatabaseSize(const CatalogView& catalog, int64_t oid) {
  const Database* database = catalog.catalog().databases.Find(oid);
  return database != nullptr ? OptionalSize(BytesOf(*database)) : std::nullopt;
}

int64_t NamedDatabaseSize(const CatalogView& catalog, std::string_view name) {
  return BytesOf(catalog.catalog().GetDatabase(name));
}

OptionalSize TablespaceSize(const CatalogView& catalog, int64_t oid) {
  if (oid != kDefaultTablespaceOid) return std::nullopt;
  int64_t bytes = 0;
  catalog.catalog().databases.ForEach([&](const Database& each) { bytes += BytesOf(each); });
  return bytes;
}

OptionalSize NamedTablespaceSize(const CatalogView& catalog, std::string_view name) {
  if (name == "pg_default") return TablespaceSize(catalog, kDefaultTablespaceOid);
  throw SqlError(SqlState::kUndefinedObject, "tablespace \"{}\" does not exist", name);
}

// Each unit serves until the number would round to 10240.
std::string Pretty(const Numeric& bytes) {
  using enum Numeric::Rounding;
  const auto below = [](const Numeric& number, int64_t limit) {
    return number < Numeric(limit, 0) && Numeric(-limit, 0) < number;
  };
  if (below(bytes, 10240)) return bytes.ToString() + " bytes";
  Numeric halves = bytes.Divide(Numeric(512, 0), 0, kTowardZero);
  size_t unit = 1;
  for (; unit + 1 < std::size(kUnits) && !below(halves, 2 * 10240 - 1); ++unit) {
    halves = halves.Divide(Numeric(1024, 0), 0, kTowardZero);
  }
  const Numeric rounded =
      (halves + Numeric(halves.sign(), 0)).Divide(Numeric(2, 0), 0, kTowardZero);
  return fmt::format("{} {}", rounded.ToString(), kUnits[unit]);
}

std::string PrettyInteger(int64_t bytes) { return Pretty(Numeric(bytes, 0)); }

int64_t ParseSize(std::string_view text) {
  const auto invalid = [&] {
    return SqlError(SqlState::kInvalidParameterValue, "invalid size: \"{}\"", text);
  };
  const size_t last_digit = text.find_last_of("0123456789.");
  if (last_digit == std::string_view::npos) throw invalid();
  const std::string_view unit = TrimSpaces(text.substr(last_digit + 1));
  Numeric size;
  try {
    size = Numeric::Parse(text.substr(0, last_digit + 1));
  } catch (const SqlError&) {
    throw invalid();
  }
  for (const std::string_view known : kUnits) {
    if (unit.empty() || LowerAscii(unit) == LowerAscii(known)) return size.ToInteger(TypeId::kInt8);
    size = size * Numeric(1024, 0);
  }
  throw invalid()
      .Detail("Invalid size unit: \"{}\".", unit)
      .Hint(R"(Valid units are "bytes", "kB", "MB", "GB", "TB", and "PB".)");
}

}  // namespace

void RegisterSizeFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  AddScalars(
      registry,
      {
          {"pg_relation_size", {kRegclass}, kInt8, Rowwise<RelationSize>, kReadsCatalog},
          {"pg_relation_size", {kRegclass, kText}, kInt8, Rowwise<ForkSize>, kReadsCatalog},
          {"pg_table_size", {kRegclass}, kInt8, Rowwise<RelationSize>, kReadsCatalog},
          {"pg_total_relation_size", {kRegclass}, kInt8, Rowwise<RelationSize>, kReadsCatalog},
          {"pg_indexes_size", {kRegclass}, kInt8, Rowwise<IndexesSize>, kReadsCatalog},
          {"pg_database_size", {kOid}, kInt8, Rowwise<DatabaseSize>, kReadsCatalog},
          {"pg_database_size", {kName}, kInt8, Rowwise<NamedDatabaseSize>, kReadsCatalog},
          {"pg_tablespace_size", {kOid}, kInt8, Rowwise<TablespaceSize>, kReadsCatalog},
          {"pg_tablespace_size", {kName}, kInt8, Rowwise<NamedTablespaceSize>, kReadsCatalog},
          {"pg_size_pretty", {kInt8}, kText, Rowwise<PrettyInteger>, kNeverFails},
          {"pg_size_pretty", {kNumeric}, kText, Rowwise<Pretty>},
          {"pg_size_bytes", {kText}, kInt8, Rowwise<ParseSize>},
      });
}

}  // namespace threescore
