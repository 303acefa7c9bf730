// The objects that a statement drops, those that must go with them, and the tables that it edits
// on the way. Name some, Resolve() them, perhaps again, and then Apply().
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/catalog/references.h"
#include "engine/commands/command_context.h"

namespace threescore::commands {

class DropSet {
 public:
  enum class Dependents : uint8_t { kRefuse, kDrop, kDropQuietly };

  DropSet(SessionContext& session, const CatalogView& catalog)
      : session_(session), catalog_(catalog) {}

  void Add(const Relation& relation);
  void Add(const Schema& schema);
  void Add(const UserObject& object);
  // Takes the column out of the edited table at once, with the constraints and indexes that use it.
  void AddColumn(const Relation& table, FieldId column);
  // The same for a primary key or unique constraint, by its index.
  void AddKey(const Relation& table, Oid index);
  // Finds what depends on those named since the last call. kRefuse throws 2BP01 if anything does.
  void Resolve(Dependents dependents);

  // The table's new definition, which stays at its address.
  change::AlterRelation& Edit(const Relation& table);

  bool Drops(Oid relation) const { return relations_.contains(relation); }
  // Locks what is dropped or edited.
  void LockTouched(const CommandContext& context) const;

  // Adds it all to the transaction.
  void Apply();

 private:
  struct Dependent {
    std::string object, on;
  };

  std::string Describe(const Relation& relation) const;
  std::string Describe(const Relation& table, FieldId column) const;
  std::string DescribeConstraint(const std::string& name, const Relation& table) const;
  bool Insert(const Relation& relation);
  void AddDependent(const Relation& relation, const std::string& on);
  void RemoveColumn(const Relation& table, FieldId column);
  void RemoveIndex(const Relation& table, Oid index, const std::string& on);
  void RemoveForeignKey(const KeyReference& reference, const std::string& on);
  void RemoveUses(const Relation& table, const Relation& used);
  // drop_objects.cc
  void AddDependent(const UserObject& object, const std::string& on);
  void AddReadersOf(const Relation& table, FieldId column);
  void RemovePolicy(const Relation& table, const RowPolicy& policy, const std::string& on);
  // The first of them that is dropped.
  std::optional<std::string> DescribeDropped(const std::vector<Oid>& uses) const;
  // Whether it has found more to drop.
  bool FollowUses();
  void FollowUses(const UserObject& object);
  void FollowUses(const Relation& relation);

  std::string ListDependents(std::string (*line)(const Dependent&)) const;

  SessionContext& session_;
  const CatalogView& catalog_;
  std::set<Oid> relations_, schemas_, objects_;
  std::map<Oid, std::shared_ptr<const UserObject>> object_edits_;
  std::vector<Oid> indexes_;  // They go with their tables' definitions.
  std::map<Oid, change::AlterRelation> edits_;
  std::vector<SqlError> notices_;
  // Since the last Resolve().
  std::vector<const Relation*> unresolved_;
  std::vector<std::string> named_;
  std::vector<Dependent> dependents_;
};

// The end of a DROP statement: resolves, locks and applies what it has named.
void FinishDrop(DropSet& set, bool cascade, const CommandContext& context);

}  // namespace threescore::commands
