// The functions that tell of the server, the session and the catalog.
#include <chrono>
#include <cmath>
#include <thread>

#include "engine/functions/rowwise.h"
#include "engine/functions/session_services.h"
#include "engine/types/time_zone.h"

namespace threescore {
namespace {

using OptionalText = std::optional<std::string>;

SessionServices& SessionOf(const Call& call) {
  CHECK(call.environment.session != nullptr);
  return *call.environment.session;
}

std::string Version(const Call& call) {
  return "PostgreSQL " + *SessionOf(call).FindSetting("server_version");
}

std::string CurrentDatabase(const Call& call) { return SessionOf(call).DatabaseName(); }
std::string CurrentUser(const Call& call) { return SessionOf(call).UserName(); }
std::string SessionUser(const Call& call) { return SessionOf(call).SessionUserName(); }
int64_t BackendPid(const Call& call) { return SessionOf(call).SessionId(); }

OptionalText CurrentSchema(const Call& call) {
  const std::vector<std::string> path = SessionOf(call).SearchPath(/*implicit=*/false);
  return path.empty() ? std::nullopt : OptionalText(path.front());
}

Value CurrentSchemas(const Call& call, bool implicit) {
  std::vector<Value> names;
  for (std::string& name : SessionOf(call).SearchPath(implicit))
    names.emplace_back(std::move(name));
  return Value(std::move(names));
}

OptionalText FindSetting(const Call& call, std::string_view name, bool missing_ok) {
  OptionalText value = SessionOf(call).FindSetting(name);
  if (value || missing_ok) return value;
  throw SqlError(SqlState::kUndefinedObject, "unrecognized configuration parameter \"{}\"", name);
}

std::string GetSetting(const Call& call, std::string_view name) {
  return *FindSetting(call, name, /*missing_ok=*/false);
}

std::string SetConfig(const Call& call, const Value& name, const Value& value, const Value& local) {
  if (name.is_null()) throw SqlError(SqlState::kNullValueNotAllowed, "SET requires parameter name");
  return SessionOf(call).ChangeSetting(
      name.string(), value.is_null() ? std::nullopt : OptionalText(value.string()),
      !local.is_null() && local.integer() != 0);
}

std::string UserById(const Call& call, int64_t role) {
  return SessionOf(call).RoleName(role).value_or(fmt::format("unknown (OID={})", role));
}

std::optional<bool> TableIsVisible(const Call& call, int64_t relation) {
  return SessionOf(call).IsRelationVisible(relation);
}

OptionalText Description(const Call& call, int64_t object, std::string_view system_table) {
  if (system_table.empty() || system_table == "pg_database") return std::nullopt;
  return SessionOf(call).Description(system_table, object, 0);
}

OptionalText AnyDescription(const Call& call, int64_t object) {
  return SessionOf(call).Description("", object, 0);
}

OptionalText ColumnDescription(const Call& call, int64_t relation, int64_t column) {
  return SessionOf(call).Description("pg_class", relation, column);
}

OptionalText SharedDescription(const Call& call, int64_t object, std::string_view system_table) {
  if (system_table != "pg_database") return std::nullopt;
  return SessionOf(call).Description(system_table, object, 0);
}

std::string EncodingName(int64_t encoding) {
  if (encoding == 0) return "SQL_ASCII";
  if (encoding == 6) return "UTF8";
  if (encoding < 0 || encoding > 41) return "";
  throw NotSupported(fmt::format("encoding {}", encoding));
}

bool IsTypmodOf(TypeId type, int64_t typmod) {
  using enum TypeId;
  constexpr int kLengthWordBytes = 4;  // Counted in these types' typmods.
  if (type == kBpchar || type == kVarchar || type == kNumeric) return typmod > kLengthWordBytes;
  return typmod >= 0 && (IsBitString(type) || type == kTime || type == kTimeTz ||
                         type == kTimestamp || type == kTimestampTz || type == kInterval);
}

OptionalText FormatType(const Call& call, const Value& oid, const Value& typmod) {
  if (oid.is_null()) return std::nullopt;
  if (oid.integer() == 0) return "-";
  const std::optional<Type> type = Type::FromOid(oid.integer());
  if (!type) return SessionOf(call).TypeName(oid.integer()).value_or("???");
  const bool is_array = type->id == TypeId::kArray && type->children != nullptr;
  Type element = is_array ? type->element() : *type;
  element.typmod =
      !typmod.is_null() && IsTypmodOf(element.id, typmod.integer()) ? typmod.integer() : -1;
  // With no length, "character" would be read back as character(1).
  const bool unpadded = element.id == TypeId::kBpchar && element.typmod < 0;
  const std::string name =
      unpadded ? (typmod.is_null() ? "character" : "bpchar") : element.ToString();
  return is_array ? name + "[]" : name;
}

std::optional<int64_t> RelationSize(const Call& call, int64_t relation) {
  return SessionOf(call).RelationBytes(relation);
}

std::optional<int64_t> NamedRelationSize(const Call& call, std::string_view name) {
  return RelationSize(call, SessionOf(call).RelationOid(name));
}

std::optional<int64_t> DatabaseSize(const Call& call, int64_t database) {
  return SessionOf(call).DatabaseBytes(database);
}

std::optional<int64_t> NamedDatabaseSize(const Call& call, std::string_view name) {
  return DatabaseSize(call, SessionOf(call).DatabaseOid(name));
}

// Each unit serves until the number would round to 10240.
std::string SizePretty(int64_t bytes) {
  if (bytes > -10240 && bytes < 10240) return fmt::format("{} bytes", bytes);
  int64_t halves = bytes / 512;
  const char* unit = "kMGTP";
  for (; unit[1] != '\0' && std::abs(halves) >= 2 * 10240 - 1; ++unit) halves /= 1024;
  return fmt::format("{} {}B", (halves + (halves < 0 ? -1 : 1)) / 2, *unit);
}

int64_t Sleep(const Call& call, double seconds) {
  using Seconds = std::chrono::duration<double>;
  constexpr double kPollSeconds = 0.01;
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    SessionOf(call).cancellation().Check();
    const double left = seconds - Seconds(std::chrono::steady_clock::now() - start).count();
    if (!(left > 0)) return 0;
    std::this_thread::sleep_for(Seconds(std::min(left, kPollSeconds)));
  }
}

std::string ClientEncoding(const Call& call) {
  return *SessionOf(call).FindSetting("client_encoding");
}

int64_t SleepFor(const Call& call, Interval time) {
  return Sleep(call, static_cast<double>(time.Span()) / kMicrosPerSecond);
}

int64_t SleepUntil(const Call& call, int64_t instant) {
  return Sleep(call, static_cast<double>(Int128{instant} - CurrentInstant()) / kMicrosPerSecond);
}

}  // namespace

void RegisterSessionFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr int kReads = kStable | kNeedsSession;
  constexpr int kActs = kVolatile | kNeedsSession;
  AddScalars(
      registry,
      {
          {"version", {}, kText, Rowwise<Version>, kReads},
          {"current_database", {}, kName, Rowwise<CurrentDatabase>, kReads},
          {"current_user", {}, kName, Rowwise<CurrentUser>, kReads},
          {"session_user", {}, kName, Rowwise<SessionUser>, kReads},
          {"current_schema", {}, kName, Rowwise<CurrentSchema>, kReads},
          {"pg_client_encoding", {}, kName, Rowwise<ClientEncoding>, kReads},
          {"pg_backend_pid", {}, kInt4, Rowwise<BackendPid>, kReads},
          {"current_setting", {kText}, kText, Rowwise<GetSetting>, kReads},
          {"current_setting", {kText, kBool}, kText, Rowwise<FindSetting>, kReads},
          {"set_config", {kText, kText, kBool}, kText, Rowwise<SetConfig>, kActs | kSeesNulls},
          {"pg_get_userbyid", {kOid}, kName, Rowwise<UserById>, kReads},
          {"pg_table_is_visible", {kOid}, kBool, Rowwise<TableIsVisible>, kReads},
          {"obj_description", {kOid, kName}, kText, Rowwise<Description>, kReads},
          {"obj_description", {kOid}, kText, Rowwise<AnyDescription>, kReads},
          {"shobj_description", {kOid, kName}, kText, Rowwise<SharedDescription>, kReads},
          {"col_description", {kOid, kInt4}, kText, Rowwise<ColumnDescription>, kReads},
          {"pg_encoding_to_char", {kInt4}, kName, Rowwise<EncodingName>},
          {"format_type", {kOid, kInt4}, kText, Rowwise<FormatType>, kReads | kSeesNulls},
          {"pg_database_size", {kOid}, kInt8, Rowwise<DatabaseSize>, kReads},
          {"pg_database_size", {kName}, kInt8, Rowwise<NamedDatabaseSize>, kReads},
          {"pg_size_pretty", {kInt8}, kText, Rowwise<SizePretty>, kNeverFails},
          {"pg_sleep", {kFloat8}, kVoid, Rowwise<Sleep>, kActs},
          {"pg_sleep_for", {kInterval}, kVoid, Rowwise<SleepFor>, kActs},
          {"pg_sleep_until", {kTimestampTz}, kVoid, Rowwise<SleepUntil>, kActs},
      });
  // A table is nothing but its column files, so these are all one.
  for (const char* name : {"pg_relation_size", "pg_table_size", "pg_total_relation_size"}) {
    AddScalars(registry, {{name, {kOid}, kInt8, Rowwise<RelationSize>, kReads},
                          {name, {kText}, kInt8, Rowwise<NamedRelationSize>, kReads}});
  }
  registry
      .Add(ScalarFunction{{"current_schemas", {kBool}, Type::ArrayOf(kName)},
                          Rowwise<CurrentSchemas>,
                          Volatility::kStable})
      .needs_session = true;
}

}  // namespace threescore
