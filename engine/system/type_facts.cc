#include "engine/system/type_facts.h"

#include <algorithm>

#include "engine/catalog/user_types.h"
#include "engine/system/catalog_oids.h"
#include "engine/types/identifier.h"
#include "engine/types/interval_typmod.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

using enum TypeId;

constexpr int kMaxCharacterBytes = 4;
constexpr int kMaxStringBytes = 1 << 30;
constexpr int kDefaultSecondsPrecision = 6;

const postgres::TypeRow& BuiltInRow(const Type& type) {
  return *postgres::Find(postgres::Types(), type.oid());
}

bool IsTypmodOf(TypeId type, int32_t typmod) {
  if (type == kBpchar || type == kVarchar || type == kNumeric) return typmod > kTypmodOffset;
  return typmod >= 0 && (IsBitString(type) || type == kTime || type == kTimeTz ||
                         type == kTimestamp || type == kTimestampTz || type == kInterval);
}

// Of the row type of a system table, or of the array of that.
std::optional<std::string> SystemRowTypeName(Oid oid, const CatalogView& catalog) {
  const postgres::RelationFacts* facts = postgres::FindRelationOfType(oid);
  if (facts == nullptr) return std::nullopt;
  return catalog.DisplayName(*catalog.FindRelation(facts->oid)) +
         (oid == facts->row_type ? "" : "[]");
}

}  // namespace

bool HasBuiltInType(Oid oid) {
  const postgres::TypeRow* row = postgres::Find(postgres::Types(), oid);
  if (row == nullptr) return false;
  return row->kind == 'p' || Type::FromOid(oid) ||
         (row->element != 0 && HasBuiltInType(row->element));
}

postgres::TypeRow RowOfType(const Type& type) {
  constexpr Oid kDomainInput = 2597, kDomainReceive = 2598;
  constexpr Oid kEnumInput = 3506, kEnumOutput = 3507, kEnumReceive = 3532, kEnumSend = 3533;
  if (const auto* own = postgres::Find(postgres::Types(), type.oid())) return *own;
  postgres::TypeRow row{};
  if (type.domain != nullptr) {
    row = RowOfType(type.WithoutDomain());
    row.kind = 'd';
    row.input = kDomainInput;
    row.receive = kDomainReceive;
    row.element = row.subscript = row.modifier_input = row.modifier_output = 0;
  } else if (type.id == kArray) {
    row = BuiltInRow(Type::ArrayOf(RowOfType(type.element()).alignment == 'd' ? kInt8 : kInt4));
    row.element = type.element().oid();
  } else if (type.id == kEnum) {
    row = BuiltInRow(kEnum);
    row.kind = 'e';
    row.category = 'E';
    std::tie(row.input, row.output, row.receive, row.send) =
        std::tuple(kEnumInput, kEnumOutput, kEnumReceive, kEnumSend);
  } else {
    row = BuiltInRow(kRecord);
    row.kind = 'c';
    row.category = 'C';
  }
  const TypeDefinition* user = UserTypeOf(type);
  row.oid = type.oid();
  row.array = user != nullptr ? user->array_oid : 0;
  row.preferred = false;
  row.collation = CollationOidOf(type);
  return row;
}

Oid CollationOidOf(const Type& type) {
  if (!IsCollatable(type)) return type.id == kPgNodeTree ? kDefaultCollationOid : 0;
  if (CollationOf(type) != nullptr) return CollationOf(type)->oid;
  const bool is_name = (type.id == kArray ? type.element() : type).id == kName;
  return is_name ? kBytewiseCollationOid : kDefaultCollationOid;
}

int32_t ColumnTypmod(const Type& type) {
  if (type.domain != nullptr) return -1;
  return type.id == kArray && type.children != nullptr ? ColumnTypmod(type.element()) : type.typmod;
}

std::string CatalogNameOf(const Type& type) {
  if (const TypeDefinition* user = UserTypeOf(type)) return user->name;
  if (const auto* row = postgres::Find(postgres::Types(), type.oid()))
    return std::string(row->name);
  return '_' + CatalogNameOf(type.element());
}

Oid SchemaOfType(Oid type, const Database& database) {
  if (type < kFirstUserOid)
    return type < kInformationSchemaOid ? kPgCatalogOid : kInformationSchemaOid;
  const UserObject* object = FindObject(database, DefinerOf(type));
  return object != nullptr ? object->schema : database.relations.Find(DefinerOf(type))->schema;
}

Oid OwnerOfType(Oid type, const Database& database) {
  if (type < kFirstUserOid) return kFirstRoleOid;
  const UserObject* object = FindObject(database, DefinerOf(type));
  return object != nullptr ? object->owner : database.relations.Find(DefinerOf(type))->owner;
}

std::optional<Type> TypeWithTypmod(Oid oid, int32_t typmod) {
  std::optional<Type> type = Type::FromOid(oid);
  if (!type || IsCatalogVector(*type)) return type;
  const bool is_array = type->id == kArray;
  Type item = is_array ? type->element() : *type;
  if (IsTypmodOf(item.id, typmod)) item.typmod = typmod;
  return is_array ? Type::ArrayOf(item) : item;
}

std::optional<std::string> FormatType(Oid oid, std::optional<int32_t> typmod,
                                      const CatalogView& catalog) {
  if (const std::optional<Type> type = TypeWithTypmod(oid, typmod.value_or(-1))) {
    const Type& item = type->id == kArray ? type->element() : *type;
    // With no length, these would be read back as having one of 1.
    if (!typmod || item.typmod >= 0 || (item.id != kBpchar && item.id != kBit)) {
      return type->ToString();
    }
    return std::string(item.id == kBpchar ? "bpchar" : "\"bit\"") +
           (type->id == kArray ? "[]" : "");
  }
  if (const std::optional<Type> type = FindType(catalog.database(), oid)) {
    return DisplayName(*type, catalog);
  }
  if (!HasBuiltInType(oid)) return SystemRowTypeName(oid, catalog);
  const postgres::TypeRow& row = *postgres::Find(postgres::Types(), oid);
  return row.element != 0 ? *FormatType(row.element, typmod, catalog) + "[]"
                          : QuoteIdentifier(row.name);
}

StandardTypeFacts StandardFactsOf(const Type& type) {
  const bool modified = type.typmod >= 0;
  const int bits = InfoOf(type.id).length * 8;
  if (IsInteger(type.id)) return {.precision = bits, .radix = 2, .scale = 0};
  if (IsFloat(type.id)) return {.precision = bits == 32 ? 24 : 53, .radix = 2};
  if (type.id == kNumeric) {
    if (!modified) return {.radix = 10};
    return {.precision = type.precision(), .radix = 10, .scale = type.scale()};
  }
  if (IsText(type.id) && type.id != kName) {
    if (!modified) return {.bytes = kMaxStringBytes};
    return {.characters = type.max_length(), .bytes = type.max_length() * kMaxCharacterBytes};
  }
  if (IsBitString(type.id) && modified) return {.characters = type.typmod};
  if (type.id == kDate) return {.seconds_precision = 0};
  if (InfoOf(type.id).category == 'D') {
    return {.seconds_precision = modified ? type.typmod : kDefaultSecondsPrecision};
  }
  if (type.id != kInterval) return {};
  const auto typmod = IntervalTypmod::Unpack(type.typmod);
  StandardTypeFacts facts = {.seconds_precision =
                                 std::min(typmod.precision, kDefaultSecondsPrecision)};
  if (typmod.fields != IntervalTypmod::kAllFields) {
    const std::string name = type.WithoutDomain().ToString();
    facts.interval_fields = UpperAscii(name.substr(name.find(' ') + 1));
  }
  return facts;
}

}  // namespace threescore
