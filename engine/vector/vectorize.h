// Runs a plain loop as the compiler vectorises it for this processor: one copy is compiled for each
// target of simd.h, and Highway's choice picks among them.
//
//   ForEachRow(rows, [=](size_t i) { out[i] = a[i] < limit; });
//
// Capture by value, or a store of bytes may alias the captures and stop vectorisation. Whatever the
// loop calls is inlined, so keep errors and slow paths outside it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace threescore {

enum class SimdLevel : uint8_t { kBaseline, kAvx2, kAvx512 };

SimdLevel ChosenSimdLevel();

#ifdef __x86_64__
template <typename Loop>
[[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,popcnt")]] auto RunWithAvx2(const Loop& loop) {
  return Loop(loop)();
}

template <typename Loop>
[[gnu::flatten,
  gnu::target("bmi,bmi2,popcnt,avx512f,avx512vl,avx512dq,avx512bw,avx512vbmi,avx512vbmi2")]] auto
RunWithAvx512(const Loop& loop) {
  return Loop(loop)();
}
#endif

// Returns loop().
template <typename Loop>
auto Vectorized(Loop loop) {
#ifdef __x86_64__
  const SimdLevel level = ChosenSimdLevel();
  if (level == SimdLevel::kAvx512) return RunWithAvx512(loop);
  if (level == SimdLevel::kAvx2) return RunWithAvx2(loop);
#endif
  return Loop(loop)();
}

// Calls body(0) to body(rows - 1). No call may read what another writes.
template <typename Body>
void ForEachRow(size_t rows, Body body) {
  Vectorized([=] {
#ifdef __clang__
#pragma clang loop interleave_count(1)  // Unrolling costs compile time and gains little.
#endif
    for (size_t i = 0; i < rows; ++i) body(i);
  });
}

}  // namespace threescore
