#pragma once

namespace trefoil::detail {

/// Of the vector registers that this file is compiled for, if its kernels take packs of sites.
#if !defined(TREFOIL_SIMD)
constexpr int vector_bytes = 0;
#elif defined(__AVX512F__)
constexpr int vector_bytes = 64;
#elif defined(__AVX__)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif

}  // namespace trefoil::detail
