#include "engine/catalog/object_uses.h"

#include "engine/catalog/row_policy.h"
#include "engine/catalog/user_types.h"

namespace threescore {
namespace {

void Add(const Type& type, std::vector<Oid>& uses) {
  if (type.collation != nullptr && type.collation->oid >= kFirstUserOid) {
    uses.push_back(type.collation->oid);
  }
  if (const TypeDefinition* user = UserTypeOf(type)) {
    if (user->oid >= kFirstUserOid) uses.push_back(DefinerOf(user->oid));
  } else if (type.children != nullptr) {
    for (const Type& child : *type.children) Add(child, uses);
  }
}

void Add(const NamedObjects& names, std::vector<Oid>& uses) {
  for (const NamedObject& object : names.objects) {
    if (object.oid >= kFirstUserOid) uses.push_back(DefinerOf(object.oid));
  }
  for (const NamedLiteral& literal : names.literals) {
    if (literal.type >= kFirstUserOid) {
      uses.push_back(DefinerOf(literal.type));
    } else if (literal.type != Type(TypeId::kRegnamespace).oid() &&
               literal.type != Type(TypeId::kRegrole).oid()) {
      uses.push_back(literal.value.integer());  // A function or collation.
    }
  }
}

void Add(const StoredExpression& expression, std::vector<Oid>& uses) {
  Add(expression.objects, uses);
  for (const auto& relation : expression.relations) uses.push_back(relation.oid);
}

void Add(const TableIndex& index, std::vector<Oid>& uses) {
  if (index.predicate) Add(index.predicate->objects, uses);
  for (const IndexKey& key : index.keys) {
    if (key.expression) Add(key.expression->objects, uses);
  }
}

void Add(const Relation& relation, std::vector<Oid>& uses) {
  uses.insert(uses.end(), relation.used_objects.begin(), relation.used_objects.end());
  for (const Field& column : relation.columns) Add(column.type, uses);
  for (const ColumnRule& rule : relation.rules.columns) Add(rule.value.objects, uses);
  for (const CheckConstraint& check : relation.rules.checks) Add(check.condition.objects, uses);
  for (const TableIndex& index : relation.rules.indexes) Add(index, uses);
  for (const auto& policy : relation.policies) {
    for (const PolicyCondition* condition : policy->Conditions()) {
      uses.insert(uses.end(), condition->uses.begin(), condition->uses.end());
    }
  }
}

void Add(const UserObject& object, std::vector<Oid>& uses) {
  uses.insert(uses.end(), object.dependencies.begin(), object.dependencies.end());
  if (const auto* domain = object.As<DomainType>()) {
    Add(domain->base, uses);
    if (domain->default_value) Add(*domain->default_value, uses);
    for (const CheckConstraint& check : domain->checks) Add(check.condition, uses);
  } else if (const auto* function = object.As<SqlFunction>()) {
    Add(function->result, uses);
    for (const SqlFunction::Input& input : function->inputs) {
      Add(input.type, uses);
      if (input.default_value) Add(*input.default_value, uses);
    }
  }
}

std::vector<Oid> Collect(const auto& definition) {
  std::vector<Oid> uses;
  Add(definition, uses);
  return uses;
}

}  // namespace

std::vector<Oid> UsesOf(const Type& type) { return Collect(type); }
std::vector<Oid> UsesOf(const NamedObjects& names) { return Collect(names); }
std::vector<Oid> UsesOf(const StoredExpression& expression) { return Collect(expression); }
std::vector<Oid> UsesOf(const TableIndex& index) { return Collect(index); }
std::vector<Oid> UsesOf(const Relation& relation) { return Collect(relation); }
std::vector<Oid> UsesOf(const UserObject& object) { return Collect(object); }

}  // namespace threescore
