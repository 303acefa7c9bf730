#pragma once

#include "engine/functions/function.h"

namespace threescore {

// generate_series(bigint, bigint), with which plans repeat rows.
const TableFunction& SeriesOfBigints();

}  // namespace threescore
