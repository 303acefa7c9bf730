// has_table_privilege() and its kin, pg_has_role(), and the functions on aclitem.
//
// A has_*_privilege() takes a user, which may be left out; an object; and a list of privileges, of
// which one must be held. The user and the object are each a name or an oid. A name that nothing
// has is an error, and such an oid gives NULL.
#include <algorithm>
#include <ranges>

#include "engine/base/usual_errors.h"
#include "engine/catalog/external_objects.h"
#include "engine/catalog/privilege_names.h"
#include "engine/catalog/rights.h"
#include "engine/catalog/user_types.h"
#include "engine/system/catalog_oids.h"
#include "engine/system/printing.h"
#include "engine/system/routines.h"
#include "engine/system/type_facts.h"
#include "engine/types/catalog_types.h"
#include "engine/types/scan.h"

namespace threescore {
namespace {

using enum TypeId;
using namespace privilege;

struct Held {
  Privileges privileges = 0, grantable = 0;
};

// One row's call.
struct Question {
  bool IsNamed(size_t part = 0) const {
    return types[part].representation() == Representation::kString;
  }
  // `alias` is the reg* type whose input finds the object.
  Oid OidOf(TypeId alias) const {
    return IsNamed() ? NamesIn(catalog)->OidOf(alias, object[0].string()) : object[0].integer();
  }
  Held On(const Securable& securable) const {
    return {rights.On(securable), rights.GrantableOn(securable)};
  }
  // For a built-in object, of which PUBLIC holds `of_public`.
  Held OnBuiltIn(Privileges of_public) const {
    return rights.superuser() ? Held{UINT16_MAX, UINT16_MAX} : Held{of_public};
  }
  const Relation* FindRelation() const { return catalog.FindRelation(OidOf(kRegclass)); }

  const CatalogView& catalog;
  const Rights& rights;
  std::span<const Value> object;  // A column takes two.
  std::span<const Type> types;
};

using Answer = std::optional<Held>;

Answer OnTable(const Question& question) {
  const Relation* table = question.FindRelation();
  return table != nullptr ? Answer(question.On(*table)) : std::nullopt;
}

Answer OnSequence(const Question& question) {
  const Relation* sequence = question.FindRelation();
  if (sequence == nullptr) return std::nullopt;
  if (sequence->kind == RelationKind::kSequence) return question.On(*sequence);
  throw SqlError(SqlState::kWrongObjectType, "\"{}\" is not a sequence", sequence->name);
}

Answer OnAnyColumn(const Question& question) {
  const Relation* table = question.FindRelation();
  if (table == nullptr) return std::nullopt;
  Held held = question.On(*table);
  for (const Field& column : table->columns) {
    held.privileges |= question.rights.OnColumn(*table, column.id);
    held.grantable |= question.rights.GrantableOnColumn(*table, column.id);
  }
  return held;
}

Answer OnColumn(const Question& question) {
  constexpr std::string_view kSystemColumns[] = {"ctid", "xmin", "cmin",
                                                 "xmax", "cmax", "tableoid"};
  const Relation* table = question.FindRelation();
  if (table == nullptr) return std::nullopt;
  const Value& wanted = question.object[1];
  const bool named = question.IsNamed(1);
  for (const Field& column : table->columns) {
    if (named ? column.name != wanted.string() : column.id != wanted.integer()) continue;
    return Held{question.rights.OnColumn(*table, column.id),
                question.rights.GrantableOnColumn(*table, column.id)};
  }
  if (named ? std::ranges::count(kSystemColumns, wanted.string()) > 0
            : wanted.integer() < 0 && -wanted.integer() <= std::ssize(kSystemColumns)) {
    return question.On(*table);
  }
  if (!named) return std::nullopt;
  throw NoSuchColumnOf(table->name, wanted.string());
}

Answer OnDatabase(const Question& question) {
  const Catalog& catalog = question.catalog.catalog();
  const Database* database = question.IsNamed()
                                 ? &catalog.GetDatabase(question.object[0].string())
                                 : catalog.databases.Find(question.object[0].integer());
  return database != nullptr ? Answer(question.On(*database)) : std::nullopt;
}

Answer OnSchema(const Question& question) {
  const Schema* schema =
      question.IsNamed() ? &question.catalog.GetSchema(question.object[0].string())
                         : question.catalog.database().schemas.Find(question.object[0].integer());
  return schema != nullptr ? Answer(question.On(*schema)) : std::nullopt;
}

Answer OnFunction(const Question& question) {
  const std::optional<RoutineFacts> routine =
      FindRoutine(question.OidOf(kRegprocedure), question.catalog.database());
  if (!routine) return std::nullopt;
  return routine->user != nullptr ? question.On(*routine->user) : question.OnBuiltIn(kExecute);
}

Answer OnType(const Question& question) {
  const Oid oid = question.OidOf(kRegtype);
  if (!FormatType(oid, {}, question.catalog)) return std::nullopt;
  if (oid < kFirstUserOid) return question.OnBuiltIn(kUsage);
  if (const UserObject* object = FindObject(question.catalog.database(), DefinerOf(oid)))
    return question.On(*object);
  const Relation& relation = *question.catalog.FindRelation(DefinerOf(oid));
  if (relation.kind == RelationKind::kCompositeType) return question.On(relation);
  return Held{kUsage, question.rights.Owns(relation) ? kUsage : Privileges{0}};
}

// For the kinds of which there are only some fixed objects, or none.
Answer OnOneOf(const Question& question, std::string_view noun, Privileges of_public,
               std::initializer_list<std::pair<std::string_view, Oid>> objects) {
  const Value& wanted = question.object[0];
  for (const auto& [name, oid] : objects) {
    if (question.IsNamed() ? name == wanted.string() : oid == wanted.integer())
      return question.OnBuiltIn(of_public);
  }
  if (!question.IsNamed()) return std::nullopt;
  throw SqlError(SqlState::kUndefinedObject, "{} \"{}\" does not exist", noun, wanted.string());
}

Answer OnLanguage(const Question& question) {
  return OnOneOf(question, "language", kUsage,
                 {{"sql", kSqlLanguageOid}, {"internal", kInternalLanguageOid}});
}
Answer OnTablespace(const Question& question) {
  return OnOneOf(question, "tablespace", 0, {{"pg_default", kDefaultTablespaceOid}});
}
Answer OnServer(const Question& question) {
  const Database& database = question.catalog.database();
  const Value& wanted = question.object[0];
  if (question.IsNamed()) return question.On(GetServer(wanted.string(), database));
  const UserObject* server = FindObject(database, wanted.integer());
  if (server == nullptr || server->As<ForeignServer>() == nullptr) return std::nullopt;
  return question.On(*server);
}
Answer OnWrapper(const Question& question) {
  return OnOneOf(question, "foreign-data wrapper", 0, {{kExternalWrapper, kExternalWrapperOid}});
}
Answer OnParameter(const Question& question) { return question.OnBuiltIn(0); }

// Two bits that no object has stand for MEMBER, SET and ALTER SYSTEM.
constexpr Privileges kMember = kConnect << 1, kSetting = kConnect << 2;

Answer OnRole(const Question& question) {
  const Rights& rights = question.rights;
  const Oid role = question.IsNamed()
                       ? GetRole(question.object[0].string(), question.catalog.latest()).oid
                       : question.object[0].integer();
  return Held{static_cast<Privileges>((rights.HasPrivilegesOf(role) ? kUsage : 0) |
                                      (rights.IsMemberOf(role) ? kMember : 0)),
              static_cast<Privileges>(rights.IsAdminOf(role) ? kUsage | kMember : 0)};
}

Held ParsePrivileges(std::string_view list, Privileges valid) {
  Held wanted;
  for (const auto part : std::views::split(list.empty() ? " " : list, ',')) {
    const std::string_view item = TrimSpaces({part.begin(), part.end()});
    const std::string lower = LowerAscii(item);
    const bool with_option = lower.ends_with(" with grant option") ||
                             ((valid & kMember) != 0 && lower.ends_with(" with admin option"));
    const std::string word = with_option ? lower.substr(0, lower.rfind(" with ")) : lower;
    const std::optional<Privileges> named = word == "member" ? kMember
                                            : word == "set" || word == "alter system"
                                                ? kSetting
                                                : PrivilegeNamed(word);
    if (!named || (*named & ~valid) != 0) {
      throw SqlError(SqlState::kInvalidParameterValue, "unrecognized privilege type: \"{}\"", item);
    }
    (with_option ? wanted.grantable : wanted.privileges) |= *named;
  }
  return wanted;
}

Oid UserOf(const Value& user, const Type& type, const CatalogView& catalog) {
  if (type.id == kOid) return user.integer();
  return user.string() == "public" ? kPublicRole : GetRole(user.string(), catalog.latest()).oid;
}

Vector Ask(const Call& call, Answer (*answer)(const Question&), Privileges valid) {
  const CatalogView& catalog = call.environment.session->system_context().catalog;
  const size_t parts = answer == OnColumn ? 2 : 1, first = call.arguments.size() - parts - 1;
  std::vector<Value> arguments(call.arguments.size()), results(call.rows);
  for (size_t row = 0; row < call.rows; ++row) {
    if (IsNullRow(call, row)) continue;
    for (size_t i = 0; i < arguments.size(); ++i)
      arguments[i] = call.arguments[i].ValueAt(call.argument_types[i], row);
    const Rights rights(catalog, first == 0
                                     ? catalog.user()
                                     : UserOf(arguments[0], call.argument_types[0], catalog));
    const Answer held = answer(
        {catalog, rights, std::span(arguments).subspan(first), call.argument_types.subspan(first)});
    const Held wanted = ParsePrivileges(arguments.back().string(), valid);
    if (held)
      results[row] = Value::Bool(
          ((held->privileges & wanted.privileges) | (held->grantable & wanted.grantable)) != 0);
  }
  return Vector::FromValues(kBool, results);
}

template <Answer (*Answerer)(const Question&), Privileges Valid>
void AddQuestion(FunctionRegistry& registry, std::string_view name,
                 const std::vector<std::vector<Type>>& objects = {{kText}, {kOid}}) {
  for (const std::vector<Type>& user : std::vector<std::vector<Type>>{{kName}, {kOid}, {}}) {
    for (const std::vector<Type>& object : objects) {
      std::vector<Type> arguments = user;
      arguments.insert(arguments.end(), object.begin(), object.end());
      arguments.emplace_back(kText);
      AddScalar(
          registry, name, std::move(arguments), kBool,
          [](const Call& call) { return Ask(call, Answerer, Valid); }, kReadsCatalog);
    }
  }
}

bool RowSecurityIsActive(const CatalogView& catalog, int64_t oid) {
  const Relation* table = catalog.FindRelation(oid);
  return table != nullptr && Rights(catalog).IsBoundByPolicies(*table);
}

bool RowSecurityIsActiveByName(const CatalogView& catalog, std::string_view name) {
  return RowSecurityIsActive(catalog, NamesIn(catalog)->OidOf(kRegclass, name));
}

// The kinds that we lack count as those that have the same privileges.
Value DefaultList(const CatalogView& catalog, int64_t letter, int64_t owner) {
  const Oid role = owner;
  constexpr std::string_view kLetters = "rcsfTnd";  // In the order of AclKind.
  constexpr std::pair<char, Privileges> kOwnersOnly[] = {{'L', kSelect | kUpdate},
                                                         {'t', kCreate},
                                                         {'F', kUsage},
                                                         {'S', kUsage},
                                                         {'p', kMember | kSetting}};
  const size_t kind = kLetters.find(letter == 'l' ? 'T' : static_cast<char>(letter));
  const auto* other = std::ranges::find(kOwnersOnly, letter, [](auto& each) { return each.first; });
  if (kind == std::string_view::npos && other == std::end(kOwnersOnly)) {
    throw SqlError(SqlState::kInvalidParameterValue, "unrecognized object type abbreviation: {}",
                   static_cast<char>(letter));
  }
  const Acl acl = other != std::end(kOwnersOnly) ? Acl{{role, role, other->second}}
                                                 : DefaultAclOf(static_cast<AclKind>(kind), role);
  return AclCell(&acl, catalog.catalog()).value;
}

Acl ParseAcl(const Value& array, const CatalogView& catalog) {
  Acl acl;
  for (const Value& item : array.items()) {
    if (item.is_null())
      throw SqlError(SqlState::kNullValueNotAllowed, "ACL arrays must not contain null values");
    acl.push_back(ParseAclItem(item.string(), catalog.catalog()));
  }
  return acl;
}

std::vector<Value> Explode(const SystemContext& context, std::span<const Value> arguments) {
  std::vector<Value> rows;
  for (const AclItem& item : ParseAcl(arguments[0], context.catalog)) {
    ForEachPrivilege(item.privileges, [&](Privileges privilege) {
      rows.push_back(Record({item.grantor, item.grantee, NameOfPrivilege(privilege),
                             (item.grantable & privilege) != 0}));
    });
  }
  return rows;
}

bool Contains(const CatalogView& catalog, const Value& array, std::string_view text) {
  const AclItem wanted = ParseAclItem(text, catalog.catalog());
  return std::ranges::any_of(ParseAcl(array, catalog), [&](const AclItem& item) {
    return item.grantee == wanted.grantee && item.grantor == wanted.grantor &&
           (wanted.privileges & ~item.privileges) == 0 && (wanted.grantable & ~item.grantable) == 0;
  });
}

std::string MakeItem(const CatalogView& catalog, int64_t grantee, int64_t grantor,
                     std::string_view list, bool grantable) {
  const Privileges privileges = ParsePrivileges(list, kMember - 1).privileges;
  return AclItemText({static_cast<Oid>(grantee), static_cast<Oid>(grantor), privileges,
                      grantable ? privileges : Privileges{0}},
                     catalog.catalog());
}

}  // namespace

void RegisterPrivilegeFunctions(FunctionRegistry& registry) {
  constexpr Privileges kOfColumn = kSelect | kInsert | kUpdate | kReferences;
  AddQuestion<OnTable, kOfColumn | kDelete | kTruncate | kTrigger>(registry, "has_table_privilege");
  AddQuestion<OnSequence, kUsage | kSelect | kUpdate>(registry, "has_sequence_privilege");
  AddQuestion<OnAnyColumn, kOfColumn>(registry, "has_any_column_privilege");
  AddQuestion<OnColumn, kOfColumn>(registry, "has_column_privilege",
                                   {{kText, kText}, {kText, kInt2}, {kOid, kText}, {kOid, kInt2}});
  AddQuestion<OnDatabase, kCreate | kTemporary | kConnect>(registry, "has_database_privilege");
  AddQuestion<OnSchema, kUsage | kCreate>(registry, "has_schema_privilege");
  AddQuestion<OnFunction, kExecute>(registry, "has_function_privilege");
  AddQuestion<OnType, kUsage>(registry, "has_type_privilege");
  AddQuestion<OnLanguage, kUsage>(registry, "has_language_privilege");
  AddQuestion<OnTablespace, kCreate>(registry, "has_tablespace_privilege");
  AddQuestion<OnServer, kUsage>(registry, "has_server_privilege");
  AddQuestion<OnWrapper, kUsage>(registry, "has_foreign_data_wrapper_privilege");
  AddQuestion<OnParameter, kSetting>(registry, "has_parameter_privilege", {{kText}});
  AddQuestion<OnRole, kUsage | kMember>(registry, "pg_has_role", {{kName}, {kOid}});

  const Type list = Type::ArrayOf(kAclItem);
  AddScalars(
      registry,
      {{"row_security_active", {kOid}, kBool, Rowwise<RowSecurityIsActive>, kReadsCatalog},
       {"row_security_active", {kText}, kBool, Rowwise<RowSecurityIsActiveByName>, kReadsCatalog},
       {"makeaclitem", {kOid, kOid, kText, kBool}, kAclItem, Rowwise<MakeItem>, kReadsCatalog}});
  AddScalar(registry, "acldefault", {kChar, kOid}, list, Rowwise<DefaultList>, kReadsCatalog);
  for (const char* name : {"aclcontains", "@>"})
    AddScalar(registry, name, {list, kAclItem}, kBool, Rowwise<Contains>, kReadsCatalog);
  AddRowsFunction<Explode>(registry, "aclexplode", {list},
                           RecordOf({{"grantor", kOid},
                                     {"grantee", kOid},
                                     {"privilege_type", kText},
                                     {"is_grantable", kBool}}));
}

}  // namespace threescore
