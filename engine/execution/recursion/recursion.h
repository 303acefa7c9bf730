#pragma once

#include "engine/execution/recursion/round_plan.h"

namespace threescore {

// The rows of a Recurse, as a serial stream in the order of the rounds. A round runs only when the
// rows before it are nearly all read, so a LIMIT ends an endless recursion.
Stream AddRecursion(const Plan& plan, const PlanCompiler& compile, TopStepCompiler compile_step,
                    NodeContext& context, Fragment& fragment);

}  // namespace threescore
