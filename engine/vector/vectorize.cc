#include "engine/vector/vectorize.h"

#include "engine/vector/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/vector/vectorize.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace threescore::HWY_NAMESPACE {

SimdLevel Level() {
  if (HWY_TARGET == HWY_AVX3_DL) return SimdLevel::kAvx512;
  return HWY_TARGET == HWY_AVX2 ? SimdLevel::kAvx2 : SimdLevel::kBaseline;
}

}  // namespace threescore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace threescore {

HWY_EXPORT(Level);

SimdLevel ChosenSimdLevel() { return HWY_DYNAMIC_DISPATCH(Level)(); }

}  // namespace threescore
#endif
