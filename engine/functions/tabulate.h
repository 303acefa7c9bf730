#pragma once

#include "engine/functions/function.h"

namespace threescore {

// Computes an immutable function of an integer argument with few possible values, such as a date,
// by running it once on all within the bounds and looking the rows up. The table is kept in the
// call's cache. Simply calls `run` unless the other arguments are constant and a table pays.
Vector Tabulate(const Call& call, size_t argument, Vector (*run)(const Call&));

template <size_t Argument, Vector (*Run)(const Call&)>
Vector Tabulated(const Call& call) {
  return Tabulate(call, Argument, Run);
}

}  // namespace threescore
