#include "engine/catalog/user_types.h"

#include <algorithm>

#include "engine/parser/parser.h"

namespace threescore {
namespace {

constexpr Oid kRowTypeBit = Oid{1} << 29;
constexpr Oid kArrayTypeBit = Oid{1} << 30;

std::shared_ptr<TypeDefinition> Describe(Oid oid, const std::string& name) {
  return std::make_shared<TypeDefinition>(
      TypeDefinition{oid, oid | kArrayTypeBit, name, QuoteIdentifier(name)});
}

Type WithCurrentCollation(Type type, const Type& like, const Database& database) {
  std::shared_ptr<const Collation> collation = CollationOf(like);
  const UserObject* object = collation != nullptr ? FindObject(database, collation->oid) : nullptr;
  if (object != nullptr) collation = std::make_shared<Collation>(*object->As<Collation>());
  return WithCollation(std::move(type), std::move(collation));
}

}  // namespace

bool HasRowType(const Relation& relation) {
  return relation.kind != RelationKind::kSequence && relation.kind != RelationKind::kSystemTable &&
         relation.kind != RelationKind::kIndex;
}

Type RowTypeOf(const Relation& relation, const Database& database) {
  std::vector<Type> types;
  const auto definition = HasRowType(relation) ? Describe(relation.oid | kRowTypeBit, relation.name)
                                               : std::make_shared<TypeDefinition>();
  for (const Field& column : relation.columns) {
    types.push_back(CurrentType(column.type, database));
    definition->field_names.push_back(column.name);
  }
  Type type = Type::RecordOf(std::move(types));
  type.definition = definition;
  return type;
}

Type TypeOf(const UserObject& object, const Database& database) {
  const auto definition = Describe(object.oid, object.name);
  if (const auto* domain = object.As<DomainType>()) {
    Type type = CurrentType(domain->base, database);
    type.domain = definition;
    return type;
  }
  definition->labels = object.As<EnumType>()->labels;
  Type type(TypeId::kEnum);
  type.definition = definition;
  return type;
}

Oid RowTypeOid(Oid relation) { return relation | kRowTypeBit; }
Oid ArrayTypeOid(Oid type) { return type | kArrayTypeBit; }

const std::vector<Type>& InformationSchemaDomains() {
  static const std::vector<Type> kDomains = [] {
    const auto domain = [](Oid oid, const std::string& name, Type base) {
      base.domain = std::make_shared<TypeDefinition>(TypeDefinition{oid, oid - 1, name, name});
      return base;
    };
    return std::vector{domain(13221, "cardinal_number", TypeId::kInt4),
                       domain(13224, "character_data", TypeId::kVarchar),
                       domain(13226, "sql_identifier", TypeId::kName),
                       domain(13232, "time_stamp", {TypeId::kTimestampTz, 2}),
                       domain(13234, "yes_or_no", Type::Varchar(3))};
  }();
  return kDomains;
}

Oid DefinerOf(Oid type) { return type & ~(kRowTypeBit | kArrayTypeBit); }

std::optional<Type> FindType(const Database& database, Oid oid) {
  if (oid < kInformationSchemaOid) return Type::FromOid(oid);
  for (const Type& domain : InformationSchemaDomains()) {
    if (oid == domain.domain->oid) return domain;
    if (oid == domain.domain->array_oid) return Type::ArrayOf(domain);
  }
  std::optional<Type> type;
  if ((oid & kRowTypeBit) != 0) {
    const Relation* relation = database.relations.Find(DefinerOf(oid));
    if (relation != nullptr && HasRowType(*relation)) type = RowTypeOf(*relation, database);
  } else if (const UserObject* object = FindObject(database, DefinerOf(oid))) {
    if (object->object_class() == ObjectClass::kType) type = TypeOf(*object, database);
  }
  return type && (oid & kArrayTypeBit) != 0 ? Type::ArrayOf(*type) : type;
}

std::optional<Type> FindUserType(const Database& database, Oid schema, const std::string& name) {
  const auto find = [&](const std::string& exact) -> std::optional<Type> {
    for (const Type& domain : InformationSchemaDomains()) {
      if (schema == kInformationSchemaOid && domain.domain->name == exact) return domain;
    }
    const auto objects = FindObjects(database, ObjectClass::kType, schema, exact);
    if (!objects.empty()) return TypeOf(*objects.front(), database);
    const Relation* relation = database.relations.Find(exact, schema);
    if (relation == nullptr || !HasRowType(*relation)) return std::nullopt;
    return RowTypeOf(*relation, database);
  };
  if (std::optional<Type> type = find(name); type || !name.starts_with('_')) return type;
  const std::optional<Type> element = find(name.substr(1));
  return element ? Type::ArrayOf(*element) : element;
}

Type CurrentType(const Type& type, const Database& database) {
  if (const TypeDefinition* user = UserTypeOf(type)) {
    std::optional<Type> current = FindType(database, user->oid);
    return current ? WithCurrentCollation(*std::move(current), type, database) : type;
  }
  Type current = WithCurrentCollation(type, type, database);
  if (type.children == nullptr) return current;
  auto children = std::make_shared<std::vector<Type>>();
  for (const Type& child : *type.children) children->push_back(CurrentType(child, database));
  current.children = std::move(children);
  return current;
}

bool HoldsType(const Type& type, Oid definer, const Database& database) {
  const TypeDefinition* user = UserTypeOf(type);
  if (user != nullptr && DefinerOf(user->oid) == definer) return true;
  if (const UserObject* domain = type.domain ? FindObject(database, type.domain->oid) : nullptr) {
    return HoldsType(domain->As<DomainType>()->base, definer, database);
  }
  return type.children != nullptr && std::ranges::any_of(*type.children, [&](const Type& child) {
           return HoldsType(child, definer, database);
         });
}

std::string DisplayName(const Type& type, const CatalogView& catalog) {
  const TypeDefinition* user = UserTypeOf(type);
  if (user == nullptr) {
    const bool is_array = type.id == TypeId::kArray && type.children && !type.definition;
    return is_array ? DisplayName(type.element(), catalog) + "[]" : type.ToString();
  }
  const Database& database = catalog.database();
  for (const Schema* schema : catalog.SearchPath(/*implicit=*/true)) {
    if (schema->oid == kPgCatalogOid &&
        std::ranges::count(AllTypes(), user->name, &TypeInfo::name) > 0) {
      break;
    }
    const std::optional<Type> found = FindUserType(database, schema->oid, user->name);
    if (found && found->oid() == user->oid) return user->sql_name;
    if (found) break;
  }
  const Oid definer = DefinerOf(user->oid);
  const Relation* relation = database.relations.Find(definer);
  const Oid schema = definer < kFirstUserOid ? kInformationSchemaOid
                     : relation != nullptr   ? relation->schema
                                             : FindObject(database, definer)->schema;
  return QuoteIdentifier(database.schemas.Find(schema)->name) + '.' + user->sql_name;
}

}  // namespace threescore
