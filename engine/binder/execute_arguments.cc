#include "engine/binder/execute_arguments.h"

#include "engine/binder/deferred.h"
#include "engine/binder/expressions.h"
#include "engine/binder/overload.h"

namespace threescore {

std::vector<ExprPtr> BindExecuteArguments(const ast::Execute& execute,
                                          const std::vector<Type>& types,
                                          const BindContext& context) {
  static constexpr binder::Clause kArguments{.name = "EXECUTE parameters",
                                             .allows_subqueries = false};
  if (types.empty()) return {};  // PostgreSQL does not look at any that are given.
  if (execute.arguments.size() != types.size()) {
    throw SqlError(SqlState::kSyntaxError,
                   "wrong number of parameters for prepared statement \"{}\"", execute.name)
        .Detail("Expected {} parameters but got {}.", types.size(), execute.arguments.size());
  }
  const BindContext without_parameters{context.catalog, context.environment, context.cancellation};
  binder::Binding binding(without_parameters);
  binder::Scope scope(binding, nullptr);
  scope.clause = &kArguments;
  std::vector<ExprPtr> arguments;
  for (const binder::Operand& given : BindExprs(scope, execute.arguments)) {
    const Type& type = types[arguments.size()];
    ExprPtr argument = TryCoerce(binding, given, type, CastContext::kAssignment);
    if (argument == nullptr) {
      throw SqlError(SqlState::kDatatypeMismatch,
                     "parameter ${} of type {} cannot be coerced to the expected type {}",
                     arguments.size() + 1, binder::TypeLabel(given.type()), binder::TypeLabel(type))
          .Hint("You will need to rewrite or cast the expression.")
          .At(given.offset());
    }
    if (HasDeferred(binding, *argument)) {
      throw NotSupported("this expression as an argument of EXECUTE").At(given.offset());
    }
    arguments.push_back(std::move(argument));
  }
  return arguments;
}

}  // namespace threescore
