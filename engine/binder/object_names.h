// Finds types, functions and collations by name, the built-in ones and users'. In stored text a
// name means what it did when that was written; in the statement's own, the meaning is recorded.
#pragma once

#include "engine/binder/binding.h"
#include "engine/catalog/user_object.h"

namespace threescore::binder {

// Through which the text at hand finds names that are not frozen.
const CatalogView& CurrentCatalog(const Binding& binding);

// The oids of the schemas in which to look for the name, in order. Only a type is sought in the
// temporary schema without its being named. Throws 3F000.
std::vector<Oid> SchemasFor(const ast::QualifiedName& name, ObjectClass object_class,
                            const CatalogView& catalog);

// Nullopt if there is none. It may be a pseudo-type.
std::optional<Type> FindType(Binding& binding, const ast::QualifiedName& name);
// Throws 42704 for a name that is no type, and 0A000 for one of PostgreSQL's that we lack or for a
// pseudo-type.
Type BindTypeName(Binding& binding, const ast::TypeName& name);
// Allows the pseudo-types and %TYPE, and drops the modifiers.
Type BindSignatureType(Binding& binding, const ast::TypeName& name);

// Null for the default one. Throws 42704.
std::shared_ptr<const Collation> GetCollation(Binding& binding, const ast::QualifiedName& name);

// The functions that the name may mean, schema by schema. A null entry stands for the built-in
// ones.
std::vector<const UserObject*> FindFunctions(const Binding& binding,
                                             const ast::QualifiedName& name);
void NoteFunction(Binding& binding, const ast::QualifiedName& name, const UserObject& function);

struct NamedField {
  std::string name;
  size_t position = 0;
  Oid relation = 0;  // With `id`, set for a row type.
  FieldId id = 0;
};
// The fields of a record, as the text at hand knows them.
std::vector<NamedField> FieldsOf(Binding& binding, const Type& record);

// ParseText(), with the labels of enums as they were.
Value ReadLiteral(Binding& binding, const Type& type, const std::string& text);

}  // namespace threescore::binder
