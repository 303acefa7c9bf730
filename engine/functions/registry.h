#pragma once

#include <memory>
#include <span>
#include <string_view>

#include <vector>
#include "engine/functions/function.h"

namespace threescore {

// Every built-in function. Filled once, then read by any thread.
class FunctionRegistry {
 public:
  static const FunctionRegistry& Get();

  // Lets a higher folder add functions, after those of this one. Call it before main().
  static void Extend(void (*add)(FunctionRegistry& registry));

  // The overloads of a name.
  std::span<const ScalarFunction* const> Scalars(std::string_view name) const;
  std::span<const AggregateFunction* const> Aggregates(std::string_view name) const;
  std::span<const TableFunction* const> TableFunctions(std::string_view name) const;

  // Those of every kind.
  std::vector<const Signature*> Overloads(std::string_view name) const;
  // Sorted, without repeats.
  std::vector<std::string_view> Names() const;

  // The overload declared with exactly these types, which must exist.
  const ScalarFunction& Scalar(std::string_view name, std::initializer_list<TypeId> types) const;
  const AggregateFunction& Aggregate(std::string_view name,
                                     std::initializer_list<TypeId> types) const;

  const ScalarFunction& ScalarById(uint32_t id) const;
  const AggregateFunction& AggregateById(uint32_t id) const;
  const TableFunction& TableFunctionById(uint32_t id) const;

  // Each sets the id. The reference stays valid, so that flags can be set through it.
  ScalarFunction& Add(ScalarFunction function);
  AggregateFunction& Add(AggregateFunction function);
  TableFunction& Add(TableFunction function);

  ~FunctionRegistry();

 private:
  FunctionRegistry();

  struct Tables;
  std::unique_ptr<Tables> tables_;
};

}  // namespace threescore
