// DROP SCHEMA, TABLE and VIEW, with what depends on them; and TRUNCATE.
#include <algorithm>
#include <set>

#include "engine/commands/handlers.h"

namespace threescore::commands {
namespace {

constexpr size_t kMaxListedDependents = 100;

std::string_view Noun(RelationKind kind) { return kind == RelationKind::kView ? "view" : "table"; }
std::string_view DropCommand(RelationKind kind) {
  return kind == RelationKind::kView ? "DROP VIEW" : "DROP TABLE";
}

// The objects that a DROP names, and those that would have to go with them.
class DropSet {
 public:
  explicit DropSet(const CommandContext& context)
      : context_(context), session_(context.session), catalog_(context.catalog()) {}

  void Add(const Relation& relation) {
    if (relations_.insert(relation.oid).second) named_.push_back(Describe(relation));
  }

  void Add(const Schema& schema) {
    if (!schemas_.insert(schema.oid).second) return;
    named_.push_back("schema " + schema.name);
    catalog_.database().relations.ForEach([&](const Relation& relation) {
      if (relation.schema == schema.oid) AddDependent(relation, named_.back());
    });
  }

  void Drop(bool cascade) {
    AddDependentViews();
    if (!dependents_.empty() && !cascade) ThrowHasDependents();
    for (const Oid relation : relations_) {
      context_.LockTable(*catalog_.FindRelation(relation), LockMode::kAccessExclusive);
    }
    if (!dependents_.empty()) ReportCascade();
    if (!relations_.empty()) {
      session_.transaction.Add(
          change::DropRelations{session_.database, {relations_.begin(), relations_.end()}});
    }
    for (const Oid schema : schemas_) {
      session_.transaction.Add(change::DropSchema{session_.database, schema});
    }
  }

 private:
  struct Dependent {
    std::string object, on;
  };

  std::string Describe(const Relation& relation) const {
    return fmt::format("{} {}", Noun(relation.kind), catalog_.DisplayName(relation));
  }

  bool AddDependent(const Relation& relation, const std::string& on) {
    if (!relations_.insert(relation.oid).second) return false;
    dependents_.push_back({Describe(relation), on});
    return true;
  }

  void AddDependentViews() {
    std::vector<Oid> queue(relations_.begin(), relations_.end());
    for (size_t next = 0; next < queue.size(); ++next) {
      const std::vector<Oid>* views = catalog_.database().dependents.Find(queue[next]);
      if (views == nullptr) continue;
      const std::string on = Describe(*catalog_.FindRelation(queue[next]));
      for (const Oid view : *views) {
        if (AddDependent(*catalog_.FindRelation(view), on)) queue.push_back(view);
      }
    }
  }

  std::string ListDependents(std::string (*line)(const Dependent&)) const {
    std::string list;
    const size_t listed = std::min(dependents_.size(), kMaxListedDependents);
    for (size_t i = 0; i < listed; ++i) list += (i > 0 ? "\n" : "") + line(dependents_[i]);
    if (listed < dependents_.size()) {
      list += fmt::format("\nand {} other objects", dependents_.size() - listed);
    }
    return list;
  }

  [[noreturn]] void ThrowHasDependents() const {
    const bool one = named_.size() == 1;
    throw SqlError(SqlState::kDependentObjectsStillExist,
                   "cannot drop {} because other objects depend on {}",
                   one ? named_.front() : "desired object(s)", one ? "it" : "them")
        .Detail("{}", ListDependents([](auto& d) { return d.object + " depends on " + d.on; }))
        .Hint("Use DROP ... CASCADE to drop the dependent objects too.");
  }

  void ReportCascade() const {
    const std::string list = ListDependents([](auto& d) { return "drop cascades to " + d.object; });
    if (dependents_.size() == 1) {
      session_.Notice({SqlState::kSuccessfulCompletion, "{}", list});
      return;
    }
    session_.Notice(SqlError(SqlState::kSuccessfulCompletion, "drop cascades to {} other objects",
                             dependents_.size())
                        .Detail("{}", list));
  }

  const CommandContext& context_;
  SessionContext& session_;
  const CatalogView& catalog_;
  std::set<Oid> relations_, schemas_;
  std::vector<std::string> named_;
  std::vector<Dependent> dependents_;
};

// Throws, or with IF EXISTS gives a notice.
void ReportMissing(SqlState state, std::string_view noun, const std::string& name,
                   const ast::Drop& drop, const SessionContext& session) {
  if (!drop.if_exists) throw SqlError(state, "{} \"{}\" does not exist", noun, name);
  session.Notice(
      {SqlState::kSuccessfulCompletion, "{} \"{}\" does not exist, skipping", noun, name});
}

void AddSchemas(const ast::Drop& drop, const CommandContext& context, DropSet& set) {
  for (const ast::QualifiedName& name : drop.names) {
    // By its exact name: a script that makes its own `dbo` must not drop `public` first.
    const Schema* schema = context.catalog().database().schemas.Find(name.name);
    if (schema == nullptr) {
      ReportMissing(SqlState::kInvalidSchemaName, "schema", name.name, drop, context.session);
    } else if (schema->is_system()) {
      throw SqlError(SqlState::kDependentObjectsStillExist,
                     "cannot drop schema {} because it is required by the database system",
                     schema->name);
    } else {
      set.Add(*schema);
    }
  }
}

void AddRelations(const ast::Drop& drop, RelationKind kind, const CommandContext& context,
                  DropSet& set) {
  for (const ast::QualifiedName& name : drop.names) {
    if (const Relation* relation = context.catalog().FindRelation(NameOf(name))) {
      RequireUserRelation(*relation);
      if (relation->kind != kind) {
        throw SqlError(SqlState::kWrongObjectType, "\"{}\" is not a {}", name.name, Noun(kind))
            .Hint("Use {} to remove a {}.", DropCommand(relation->kind), Noun(relation->kind));
      }
      set.Add(*relation);
    } else if (!name.schema.empty() && context.catalog().FindSchema(name.schema) == nullptr) {
      ReportMissing(SqlState::kInvalidSchemaName, "schema", name.schema, drop, context.session);
    } else {
      ReportMissing(SqlState::kUndefinedTable, Noun(kind), name.name, drop, context.session);
    }
  }
}

}  // namespace

CommandPtr Start(const ast::Drop& drop, CommandContext& context) {
  using enum ast::Drop::Kind;
  const RelationKind kind = drop.kind == kView ? RelationKind::kView : RelationKind::kTable;
  const std::string tag(drop.kind == kSchema ? "DROP SCHEMA" : DropCommand(kind));
  context.session.RequireWritable(tag);
  DropSet set(context);
  if (drop.kind == kSchema) {
    AddSchemas(drop, context, set);
  } else {
    AddRelations(drop, kind, context, set);
  }
  set.Drop(drop.cascade);
  return Done(tag);
}

CommandPtr Start(const ast::Truncate& truncate, CommandContext& context) {
  SessionContext& session = context.session;
  session.RequireWritable("TRUNCATE TABLE");
  std::set<Oid> tables;
  for (const ast::QualifiedName& name : truncate.tables) {
    const Relation& table = context.GetRelation(name);
    RequireUserTable(table);
    context.LockTable(table, LockMode::kAccessExclusive);
    tables.insert(table.oid);
  }
  for (const Oid oid : tables) {
    const Relation& table = *context.catalog().FindRelation(oid);
    session.transaction.Add(
        change::Truncate{session.database, table, /*must_empty=*/session.transaction.frozen()});
  }
  return Done("TRUNCATE TABLE");
}

}  // namespace threescore::commands
