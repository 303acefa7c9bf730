// What CREATE DATABASE starts from: nothing, the sample, a live database or a restore point. The
// last two give a clone, which shares their files. Also its default collation, which a clone keeps.
#pragma once

#include <memory>
#include <vector>

#include "engine/commands/command_context.h"

namespace threescore::commands {

class DatabaseSource {
 public:
  static bool Takes(const ast::Option& option);

  // Throws if the options conflict, or name what does not exist or the user may not copy.
  DatabaseSource(const std::vector<ast::Option>& options, CommandContext& context);

  // Commits the database with its contents. `blank` is from CatalogStore::NewDatabase().
  void Create(std::vector<Change> blank) const;

 private:
  void Choose(const ast::Option& option);
  void CreateClone(Metastore& copy, Database database) const;

  CommandContext& context_;
  bool sample_ = false;
  Oid original_ = 0;
  std::shared_ptr<const RestorePoint> point_;  // It keeps its files from removal.
  std::shared_ptr<const Collation> collation_;
};

}  // namespace threescore::commands
