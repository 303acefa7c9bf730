#include "engine/types/type.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "engine/base/error.h"
#include "engine/base/serial.h"
#include "engine/types/collation.h"
#include "engine/types/interval_typmod.h"
#include "engine/types/type_definition.h"

namespace threescore {
namespace {

using enum TypeId;
using Held = Representation;

constexpr TypeInfo kTypes[] = {
    {kBool, "bool", "boolean", Held::kInteger, 1, 'B', true, 1000},
    {kBytea, "bytea", "bytea", Held::kString, -1, 'U', false, 1001},
    {kChar, "char", "\"char\"", Held::kInteger, 1, 'Z', false, 1002},
    {kName, "name", "name", Held::kString, 64, 'S', false, 1003},
    {kInt8, "int8", "bigint", Held::kInteger, 8, 'N', false, 1016},
    {kInt2, "int2", "smallint", Held::kInteger, 2, 'N', false, 1005},
    {kInt4, "int4", "integer", Held::kInteger, 4, 'N', false, 1007},
    {kText, "text", "text", Held::kString, -1, 'S', true, 1009},
    {kOid, "oid", "oid", Held::kInteger, 4, 'N', true, 1028},
    {kJson, "json", "json", Held::kString, -1, 'U', false, 199},
    {kCidr, "cidr", "cidr", Held::kString, -1, 'I', false, 651},
    {kFloat4, "float4", "real", Held::kFloat, 4, 'N', false, 1021},
    {kFloat8, "float8", "double precision", Held::kFloat, 8, 'N', true, 1022},
    {kUnknown, "unknown", "unknown", Held::kString, -2, 'X', false, 0},
    {kInet, "inet", "inet", Held::kString, -1, 'I', true, 1041},
    {kBpchar, "bpchar", "character", Held::kString, -1, 'S', false, 1014},
    {kVarchar, "varchar", "character varying", Held::kString, -1, 'S', false, 1015},
    {kDate, "date", "date", Held::kInteger, 4, 'D', false, 1182},
    {kTime, "time", "time without time zone", Held::kInteger, 8, 'D', false, 1183},
    {kTimestamp, "timestamp", "timestamp without time zone", Held::kInteger, 8, 'D', false, 1115},
    {kTimestampTz, "timestamptz", "timestamp with time zone", Held::kInteger, 8, 'D', true, 1185},
    {kInterval, "interval", "interval", Held::kInterval, 16, 'T', true, 1187},
    {kTimeTz, "timetz", "time with time zone", Held::kInteger, 12, 'D', false, 1270},
    {kBit, "bit", "bit", Held::kString, -1, 'V', false, 1561},
    {kVarbit, "varbit", "bit varying", Held::kString, -1, 'V', true, 1563},
    {kNumeric, "numeric", "numeric", Held::kNumeric, -1, 'N', false, 1231},
    {kRecord, "record", "record", Held::kRecord, -1, 'P', false, 2287},
    {kAny, "any", "\"any\"", Held::kInteger, 4, 'P', false, 0},
    {kArray, "anyarray", "anyarray", Held::kArray, -1, 'P', false, 0},
    {kVoid, "void", "void", Held::kInteger, 4, 'P', false, 0},
    {kAnyElement, "anyelement", "anyelement", Held::kInteger, 4, 'P', false, 0},
    {kAnyNonArray, "anynonarray", "anynonarray", Held::kInteger, 4, 'P', false, 0},
    {kUuid, "uuid", "uuid", Held::kString, 16, 'U', false, 2951},
    {kEnum, "anyenum", "anyenum", Held::kInteger, 4, 'P', false, 0},
    {kJsonb, "jsonb", "jsonb", Held::kString, -1, 'U', false, 3807},
    {kJsonPath, "jsonpath", "jsonpath", Held::kString, -1, 'U', false, 4073},
    {kAnyCompatible, "anycompatible", "anycompatible", Held::kInteger, 4, 'P', false, 0},
    {kAnyCompatibleArray, "anycompatiblearray", "anycompatiblearray", Held::kArray, -1, 'P', false,
     0},
    {kAnyCompatibleNonArray, "anycompatiblenonarray", "anycompatiblenonarray", Held::kInteger, 4,
     'P', false, 0},
    // Those of the system catalogs.
    {kInt2Vector, "int2vector", "int2vector", Held::kArray, -1, 'A', false, 1006},
    {kRegproc, "regproc", "regproc", Held::kInteger, 4, 'N', false, 1008},
    {kTid, "tid", "tid", Held::kInteger, 6, 'U', false, 1010},
    {kXid, "xid", "xid", Held::kInteger, 4, 'U', false, 1011},
    {kCid, "cid", "cid", Held::kInteger, 4, 'U', false, 1012},
    {kOidVector, "oidvector", "oidvector", Held::kArray, -1, 'A', false, 1013},
    {kPgNodeTree, "pg_node_tree", "pg_node_tree", Held::kString, -1, 'Z', false, 0},
    {kAclItem, "aclitem", "aclitem", Held::kString, 12, 'U', false, 1034},
    {kRegprocedure, "regprocedure", "regprocedure", Held::kInteger, 4, 'N', false, 2207},
    {kRegoper, "regoper", "regoper", Held::kInteger, 4, 'N', false, 2208},
    {kRegoperator, "regoperator", "regoperator", Held::kInteger, 4, 'N', false, 2209},
    {kRegclass, "regclass", "regclass", Held::kInteger, 4, 'N', false, 2210},
    {kRegtype, "regtype", "regtype", Held::kInteger, 4, 'N', false, 2211},
    {kPgLsn, "pg_lsn", "pg_lsn", Held::kInteger, 8, 'U', false, 3221},
    {kPgNdistinct, "pg_ndistinct", "pg_ndistinct", Held::kString, -1, 'Z', false, 0},
    {kPgDependencies, "pg_dependencies", "pg_dependencies", Held::kString, -1, 'Z', false, 0},
    {kRegconfig, "regconfig", "regconfig", Held::kInteger, 4, 'N', false, 3735},
    {kRegdictionary, "regdictionary", "regdictionary", Held::kInteger, 4, 'N', false, 3770},
    {kRegnamespace, "regnamespace", "regnamespace", Held::kInteger, 4, 'N', false, 4090},
    {kRegrole, "regrole", "regrole", Held::kInteger, 4, 'N', false, 4097},
    {kRegcollation, "regcollation", "regcollation", Held::kInteger, 4, 'N', false, 4192},
    {kPgMcvList, "pg_mcv_list", "pg_mcv_list", Held::kString, -1, 'Z', false, 0},
    {kXid8, "xid8", "xid8", Held::kInteger, 8, 'U', false, 271},
};

// By TypeId, since slow paths ask for a type's representation at every row.
constexpr auto kPlaceInTypes = [] {
  std::array<uint8_t, static_cast<size_t>(kAnyCompatibleNonArray) + 1> places{};
  for (size_t i = 0; i < std::size(kTypes); ++i) places[static_cast<size_t>(kTypes[i].id)] = i;
  return places;
}();

constexpr int kMaxCharLength = 10'485'760;
constexpr int kMaxNumericPrecision = 1000;
constexpr int kMaxSecondsPrecision = 6;

std::string IntervalSuffix(int32_t packed) {
  using Typmod = IntervalTypmod;
  constexpr std::pair<int, std::string_view> kFields[] = {
      {Typmod::kYear, "year"}, {Typmod::kMonth, "month"},   {Typmod::kDay, "day"},
      {Typmod::kHour, "hour"}, {Typmod::kMinute, "minute"}, {Typmod::kSecond, "second"}};
  const auto typmod = Typmod::Unpack(packed);
  std::string suffix;
  for (const auto& [field, name] : kFields) {
    if (typmod.fields == Typmod::kAllFields || (typmod.fields & field) == 0) continue;
    if (suffix.empty()) {
      suffix = fmt::format(" {}", name);
    } else if (field == typmod.LastField()) {
      suffix += fmt::format(" to {}", name);
    }
  }
  if (typmod.precision != Typmod::kAnyPrecision) suffix += fmt::format("({})", typmod.precision);
  return suffix;
}

template <typename... Args>
void RequireOfModifier(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) {
    throw SqlError(SqlState::kInvalidParameterValue, message, std::forward<Args>(args)...);
  }
}

int SecondsPrecision(int precision, std::string_view type, std::string_view suffix = "") {
  RequireOfModifier(precision >= 0, "{}({}){} precision must not be negative", type, precision,
                    suffix);
  return std::min(precision, kMaxSecondsPrecision);
}

int32_t TypmodOf(const Type& type, const std::vector<int32_t>& modifiers) {
  const int32_t first = modifiers[0];
  if (type.id == kNumeric) {
    RequireOfModifier(modifiers.size() <= 2, "invalid NUMERIC type modifier");
    RequireOfModifier(first >= 1 && first <= kMaxNumericPrecision,
                      "NUMERIC precision {} must be between 1 and {}", first, kMaxNumericPrecision);
    const int scale = modifiers.size() == 2 ? modifiers[1] : 0;
    RequireOfModifier(scale >= -kMaxNumericPrecision && scale <= kMaxNumericPrecision,
                      "NUMERIC scale {0} must be between -{1} and {1}", scale,
                      kMaxNumericPrecision);
    return Type::Decimal(first, scale).typmod;
  }
  if (type.id == kInterval) {
    RequireOfModifier(modifiers.size() <= 2 && first > 0 && first <= IntervalTypmod::kAllFields,
                      "invalid INTERVAL type modifier");
    IntervalTypmod typmod{.fields = first};
    if (modifiers.size() == 2) typmod.precision = SecondsPrecision(modifiers[1], "INTERVAL");
    return typmod.Pack();
  }
  if (type.id == kBpchar || type.id == kVarchar || IsBitString(type.id)) {
    const std::string_view name = type.id == kBpchar ? "char" : InfoOf(type.id).name;
    const int most = IsBitString(type.id) ? kMaxCharLength * 8 : kMaxCharLength;
    RequireOfModifier(modifiers.size() == 1, "invalid type modifier");
    RequireOfModifier(first >= 1, "length for type {} must be at least 1", name);
    RequireOfModifier(first <= most, "length for type {} cannot exceed {}", name, most);
    return IsBitString(type.id) ? first : first + kTypmodOffset;
  }
  if (type.id == kTime || type.id == kTimeTz || type.id == kTimestamp || type.id == kTimestampTz) {
    RequireOfModifier(modifiers.size() == 1, "invalid type modifier");
    return SecondsPrecision(first, type.id == kTime || type.id == kTimeTz ? "TIME" : "TIMESTAMP",
                            type.id == kTimestampTz || type.id == kTimeTz ? " WITH TIME ZONE" : "");
  }
  throw SqlError(SqlState::kSyntaxError, "type modifier is not allowed for type \"{}\"",
                 InfoOf(type.id).name);
}

template <typename T>
bool SameOrBothAbsent(const std::shared_ptr<const T>& a, const std::shared_ptr<const T>& b) {
  return a == b || (a != nullptr && b != nullptr && *a == *b);
}

bool AllChildren(const Type& type, bool (*test)(const Type&)) {
  return type.children == nullptr || std::ranges::all_of(*type.children, test);
}

}  // namespace

const std::vector<TypeInfo>& AllTypes() {
  static const std::vector<TypeInfo> kAll(std::begin(kTypes), std::end(kTypes));
  return kAll;
}

const TypeInfo& InfoOf(TypeId id) { return kTypes[kPlaceInTypes[static_cast<size_t>(id)]]; }

Type Type::ArrayOf(Type element) {
  Type array(kArray);
  auto children = std::make_shared<std::vector<Type>>(1);
  children->front() = std::move(element);
  array.children = std::move(children);
  return array;
}

void Type::BecomeArray() {
  const TypeInfo& info = InfoOf(id);
  *this = ArrayOf(id == kInt2Vector ? kInt2 : kOid);
  definition = std::make_shared<TypeDefinition>(TypeDefinition{
      static_cast<Oid>(info.id), info.array_oid, std::string(info.name), std::string(info.name)});
}

Type Type::RecordOf(std::vector<Type> fields, std::vector<std::string> names) {
  Type record(kRecord);
  if (!names.empty()) {
    record.definition =
        std::make_shared<TypeDefinition>(TypeDefinition{.field_names = std::move(names)});
  }
  record.children = std::make_shared<std::vector<Type>>(std::move(fields));
  return record;
}

Type Type::Decimal(int precision, int scale) {
  return {kNumeric, (precision << 16 | (scale & 0x7ff)) + kTypmodOffset};
}

Type Type::Varchar(int length) { return {kVarchar, length + kTypmodOffset}; }

std::optional<Type> Type::FromOid(Oid oid) {
  for (const TypeInfo& info : kTypes) {
    if (info.id == kAny || IsPolymorphic(info.id)) continue;
    if (static_cast<Oid>(info.id) == oid) return Type(info.id);
    if (info.array_oid == oid && oid != 0) return ArrayOf(info.id);
  }
  return std::nullopt;
}

Representation Type::representation() const { return InfoOf(id).representation; }

Oid Type::oid() const {
  if (const TypeDefinition* user = UserTypeOf(*this)) return user->oid;
  if (id != kArray || children == nullptr) return static_cast<Oid>(id);
  if (definition != nullptr) return definition->oid;
  const TypeDefinition* user = UserTypeOf(element());
  return user != nullptr ? user->array_oid : InfoOf(static_cast<TypeId>(element().oid())).array_oid;
}

std::string Type::field_name(size_t field) const {
  return definition != nullptr ? definition->field_names[field] : fmt::format("f{}", field + 1);
}

std::string Type::ToString() const {
  if (const TypeDefinition* user = UserTypeOf(*this)) return user->sql_name;
  if (id == kArray && definition != nullptr) return definition->sql_name;
  if (id == kArray && children != nullptr) return element().ToString() + "[]";
  const std::string_view name = InfoOf(id).sql_name;
  if (typmod < 0) return std::string(name);
  if (id == kNumeric) return fmt::format("numeric({},{})", precision(), scale());
  if (id == kInterval) return "interval" + IntervalSuffix(typmod);
  if (IsText(id)) return fmt::format("{}({})", name, max_length());
  if (IsBitString(id)) return fmt::format("{}({})", name, typmod);
  const size_t first_word = std::min(name.find(' '), name.size());
  return fmt::format("{}({}){}", name.substr(0, first_word), typmod, name.substr(first_word));
}

Type Type::Unconstrained() const {
  Type type = *this;
  if (domain != nullptr) return type;
  type.typmod = -1;
  if (id == kArray && children != nullptr)
    type.children = ArrayOf(element().Unconstrained()).children;
  return type;
}

Type Type::WithoutDomain() const {
  Type type = *this;
  type.domain = nullptr;
  return type;
}

bool Type::operator==(const Type& other) const {
  return id == other.id && typmod == other.typmod && SameOrBothAbsent(children, other.children) &&
         SameOrBothAbsent(definition, other.definition) && SameOrBothAbsent(domain, other.domain) &&
         SameOrBothAbsent(collation, other.collation);
}

void Type::Serialize(ByteWriter& writer) const {
  writer.Write(id);
  writer.Write(typmod);
  writer.Write(children);
  const bool is_plain = definition == nullptr && domain == nullptr && collation == nullptr;
  writer.Write(is_plain);
  if (is_plain) return;
  writer.Write(definition);
  writer.Write(domain);
  writer.Write(collation);
}

Type Type::Deserialize(ByteReader& reader) {
  Type type(reader.Read<TypeId>());
  if (static_cast<size_t>(type.id) >= kPlaceInTypes.size() || InfoOf(type.id).id != type.id) {
    ByteReader::ThrowMalformed();
  }
  reader.ReadInto(type.typmod);
  reader.ReadInto(type.children);
  if (reader.Read<bool>()) return type;
  reader.ReadInto(type.definition);
  reader.ReadInto(type.domain);
  reader.ReadInto(type.collation);
  return type;
}

Type WithModifiers(Type type, const std::vector<int32_t>& modifiers) {
  if (modifiers.empty()) return type;
  if (const TypeDefinition* user = UserTypeOf(type)) {
    throw SqlError(SqlState::kSyntaxError, "type modifier is not allowed for type \"{}\"",
                   user->name);
  }
  if (type.id == kArray) return Type::ArrayOf(WithModifiers(type.element(), modifiers));
  type.typmod = TypmodOf(type, modifiers);
  return type;
}

bool HoldsOidAlias(const Type& type) {
  return IsOidAlias(type.id) ||
         (type.children != nullptr && std::ranges::any_of(*type.children, HoldsOidAlias));
}

bool IsCatalogVector(const Type& type) {
  return type.id == kArray && type.definition != nullptr && type.element().id != kText;
}

bool IsPolymorphic(const Type& type) {
  if (type.id == kArray) return type.children == nullptr || IsPolymorphic(type.element());
  if (type.id == kEnum) return type.definition == nullptr;
  return type.id == kAnyElement || type.id == kAnyNonArray || type.id >= kAnyCompatible;
}

bool IsComparable(const Type& type) {
  return type.id != kJson && type.id != kJsonPath && type.id != kVoid &&
         AllChildren(type, IsComparable);
}

bool EqualsAsHeld(const Type& type) {
  if (type.collation != nullptr && !type.collation->deterministic) return false;
  return type.id != kJsonb && AllChildren(type, EqualsAsHeld);
}

bool OrdersAsHeld(const Type& type) {
  if (type.collation != nullptr && !type.collation->is_bytewise()) return false;
  if (type.id == kEnum) return std::ranges::is_sorted(type.definition->labels, {}, &EnumLabel::id);
  return type.id != kJsonb && AllChildren(type, OrdersAsHeld);
}

bool SameEqualityFamily(const Type& a, const Type& b) {
  const auto family = [](TypeId id) {
    if (IsInteger(id)) return kInt8;
    if (IsFloat(id)) return kFloat8;
    if (IsOidAlias(id)) return kOid;
    if (IsBitString(id)) return kVarbit;
    if (IsNetworkAddress(id)) return kInet;
    return id == kVarchar || id == kName ? kText : id;
  };
  if (family(a.id) != family(b.id)) return false;
  if (a.id == kEnum) return SameOrBothAbsent(a.definition, b.definition);
  if (IsText(a.id)) {
    return (EqualsAsHeld(a) && EqualsAsHeld(b)) || SameOrBothAbsent(a.collation, b.collation);
  }
  if (a.children == nullptr || b.children == nullptr) return true;
  return std::ranges::equal(*a.children, *b.children, SameEqualityFamily);
}

}  // namespace threescore
