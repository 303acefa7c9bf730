// The Highway targets that we compile: AVX-512 with byte permutes, AVX2 and the baseline (NEON on
// ARM). A source with Highway kernels includes this before any Highway header, as vectorize.cc
// does. A plain loop needs no Highway: see vectorize.h.
#pragma once

#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
