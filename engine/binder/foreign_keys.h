// The statements that check a foreign key and carry out its actions. They are plain joins, so few
// rows use the other table's index and many are hashed.
//
// A write that deletes rows of a parent, or may change their keys, also writes the keys that rows
// lose to a scratch table, which is never committed. For an index of n keys it has these fields:
//
//   1 to n          the old key, which has no NULL
//   n + 1 to 2n     the new key, which differs from it
//   2n + 1          whether the row is deleted, and so has no new key
//
// Old rows may break a foreign key that is NOT VALID, so an update of the child writes the keys
// that are really new to a scratch table too, which has those fields of the child.
#pragma once

#include "engine/binder/binder.h"
#include "engine/catalog/references.h"

namespace threescore {

using TableRows = std::shared_ptr<const TableVersion>;

// Throws 42804 unless each field can be compared with the parent's.
void CheckForeignKeyTypes(const KeyReference& reference, const Relation& parent);

// Gives the key of some live row of the child's `files` that has no parent, if there is one.
BoundStatement BindMissingParent(const KeyReference& reference, const FileList& files,
                                 const BindContext& context);

enum class KeyLoss : uint8_t { kDelete, kUpdate };

ReferentialAction ActionOn(KeyLoss loss, const ForeignKey& key);
// The ways in which a write to the parent may take away what the key refers to.
std::vector<KeyLoss> LossesOf(const BoundTarget& target, const ForeignKey& key);
// Whether a write to the child may give a row new values in those fields.
bool WritesKey(const BoundTarget& target, const std::vector<FieldId>& fields);
// Whether it also writes them to a scratch table.
bool ListsNewKeys(const BoundTarget& target, const ForeignKey& key);
// Adds the generated fields that read one of them.
std::vector<FieldId> WithGeneratedFields(std::vector<FieldId> fields, const Relation& table);

// Gives some key that was lost in that way and that a child row has, if there is one. Unless the
// action is RESTRICT, it leaves out the keys that the parent has again.
BoundStatement BindOrphanedKey(const KeyReference& reference, const TableRows& lost_keys,
                               KeyLoss loss, const BindContext& context);

// Deletes or updates the child rows that have such keys. Requires an action that does so.
BoundStatement BindReferentialAction(const KeyReference& reference, const TableRows& lost_keys,
                                     KeyLoss loss, const BindContext& context);

// What that statement does to the child.
BoundTarget ActionTarget(const KeyReference& reference, KeyLoss loss);

// An empty scratch table for the lost keys of one of the table's indexes.
TableRows LostKeysTable(const Relation& table, const TableIndex& index);
// The same for the new keys of one of its foreign keys.
TableRows NewKeysTable(const Relation& table, const ForeignKey& key);

}  // namespace threescore
