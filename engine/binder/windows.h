#pragma once

#include <functional>
#include <list>

#include "engine/binder/scope.h"
#include "engine/parser/ast_query.h"

namespace threescore::binder {

// The windows of one SELECT. Make it once the scope has all its window calls; then let a grouping
// rewrite the expressions, and finish.
class Windows {
 public:
  // Binds the items of WINDOW, and what follows each OVER.
  Windows(Scope& scope, const std::vector<ast::Window>& named);

  void ForEachExpr(const std::function<void(ExprPtr&)>& visit);
  // Adds the steps that compute the calls. Those that can share a sort share a step. A
  // volatile or set-returning key is computed once: its column takes its place in `targets`.
  PlanPtr Finish(PlanPtr input, std::span<ExprPtr* const> targets);

 private:
  struct Definition {
    const ast::Window* syntax = nullptr;
    std::vector<ExprPtr> keys;
    std::vector<BoundSortKey> order;
    ExprPtr start_offset, end_offset;
  };

  const Definition* Find(const std::string& name) const;
  const Definition& Get(const std::string& name, int offset) const;
  const Definition& Define(const ast::Window& syntax);
  ExprPtr BindOffset(const Definition& window, const ast::ExprPtr& syntax);

  Scope& scope_;
  std::list<Definition> definitions_;
  std::vector<const Definition*> of_call_;
};

// Keeps the rows that tie with the last that `limit` allows, and leaves in `limit` what is still to
// be done once they are sorted.
PlanPtr KeepTies(Binding& binding, PlanPtr input, std::vector<SortKey> order, Limit& limit);

}  // namespace threescore::binder
