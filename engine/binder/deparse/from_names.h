// Chooses the names under which the tables and columns of each FROM are printed. They are today's
// where possible. But renames and new columns can make names clash that did not, or differ where
// USING needs them equal; an item then gets aliases.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "engine/binder/syntax_notes.h"

namespace threescore::binder {

struct NamedSource;

struct NamedColumn {
  std::string own_name;  // What it is called without a list of aliases.
  std::string name;
  Type type;
  const NamedSource* source = nullptr;
  NamedColumn *left = nullptr, *right = nullptr;  // Of one that USING merges.
};

struct NamedSource {
  const ast::FromItem* item = nullptr;
  size_t level = 0;   // Of its query: the outermost has 0.
  std::string name;   // "" for a join without an alias.
  std::string typed;  // The name that the stored text knows it by.
  // As a reader of the printed text sees them: also those added since, but none that was dropped.
  std::vector<NamedColumn*> columns;
  std::vector<NamedColumn*> bound;  // By ColumnOrigin::index. Null for one that was dropped.
  std::vector<NamedColumn*> merged;
  std::vector<NamedColumn*> inner;  // Of a join with an alias: what each of `columns` stands for.
  bool has_column_aliases = false;
};

class FromNames {
 public:
  explicit FromNames(const SyntaxNotes& notes) : notes_(notes) {}

  // No table gets this name.
  void Reserve(const std::string& name) { taken_.insert(name); }
  // Each query that is printed opens a level, and closes it at its end.
  void Open(std::span<const ast::FromItemPtr> from);
  void Close();
  size_t depth() const { return levels_.size(); }
  bool HasTables() const;

  const NamedSource& Of(const ast::FromItem& item) const { return sources_.at(&item); }
  // The printed name of the innermost level's table that the stored text calls `typed`.
  const std::string& NameOf(const std::string& typed) const;
  // Whether its name alone finds the column from the innermost level.
  bool IsUnambiguous(const NamedColumn& column) const;

 private:
  struct Level {
    std::vector<const NamedSource*> sources, top;
  };

  NamedSource& Add(const ast::FromItem& item);
  NamedColumn* NewColumn(const NamedSource& source, std::string name, Type type = {});
  void AddTableColumns(NamedSource& source, const SourceNote& note);
  void AddJoinColumns(NamedSource& source, const SourceNote& note, const ast::Join& join);
  void NameColumns(NamedSource& source, std::set<std::string> using_names);
  void NameInputs(NamedSource& source, const ast::Join& join, std::set<std::string> using_names);

  const SyntaxNotes& notes_;
  std::map<const ast::FromItem*, NamedSource> sources_;
  std::deque<NamedColumn> columns_;
  std::vector<Level> levels_;
  std::set<std::string> taken_;  // The names of the tables of all open levels.
};

}  // namespace threescore::binder
