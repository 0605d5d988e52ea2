#ifndef INFINI_OPS_BACKENDS_CPU_SIMD_NORMAL_TAIL_H_
#define INFINI_OPS_BACKENDS_CPU_SIMD_NORMAL_TAIL_H_

// GELU's Φ(-a) in float on AVX-512, where one instruction looks up each lane in a table of 32.
// Pieces of low degree then take half the instructions of gelu_math.h's polynomial and exponential.

#include <immintrin.h>

#include <cstddef>
#include <iterator>

#include "backends/cpu/simd/bundle.h"
#include "ops/gelu_math.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// For each degree from the highest down, the coefficients of the pieces around 0, 1/4, 2/4 and so
/// on. tools/fit_polynomials.py makes them.
alignas(kVectorBytes) inline constexpr float kTailPieces[6][32] = {
    {-0.009940675F,  -0.008427263F,   -0.0045469664F, 0.0001675165F,   0.0040326174F,
     0.0059695127F,  0.005841347F,    0.0042832345F,  0.0022283068F,   0.00044998378F,
     -0.0006695396F, -0.0011199721F,  -0.0011024919F, -0.0008598904F,  -0.0005740003F,
     -0.0003387887F, -0.00017986946F, -8.679407e-05F, -3.8324706e-05F, -1.5559153e-05F,
     -5.827972e-06F, -2.0193627e-06F, -6.485814e-07F, -1.9341132e-07F, -5.362182e-08F,
     -1.383647e-08F, -3.3261844e-09F, -7.455152e-10F, -1.558995e-10F,  -3.0433187e-11F,
     -5.548597e-12F, -9.452635e-13F},
    {-2.9622104e-08F, -0.011786567F,  -0.020098679F,  -0.022867199F,  -0.02011711F,
     -0.01366139F,    -0.0060863653F, 0.00036275169F, 0.004467867F,   0.006114105F,
     0.005922109F,    0.004751194F,   0.0033264197F,  0.0020823379F,  0.0011813679F,
     0.00061251316F,  0.0002918611F,  0.00012831861F, 5.220666e-05F,  1.9699391e-05F,
     6.906025e-06F,   2.2524657e-06F, 6.842838e-07F,  1.9380738e-07F, 5.1215462e-08F,
     1.2636231e-08F,  2.9125187e-09F, 6.274363e-10F,  1.2638791e-10F, 2.3814187e-11F,
     4.198585e-12F,   6.928453e-13F},
    {0.06649012F,     0.06041634F,     0.044007543F,    0.02195743F,     -2.4108644e-07F,
     -0.017123267F,   -0.026982477F,   -0.029657345F,   -0.026995031F,   -0.021490075F,
     -0.015337119F,   -0.009946081F,   -0.0059092105F,  -0.0032339015F,  -0.0016363761F,
     -0.0007677012F,  -0.00033462077F, -0.00013572538F, -5.1294104e-05F, -1.8080742e-05F,
     -5.949378e-06F,  -1.8286728e-06F, -5.253686e-07F,  -1.4114708e-07F, -3.5476837e-08F,
     -8.345324e-09F,  -1.8378342e-09F, -3.7901485e-10F, -7.3215156e-11F, -1.3250641e-11F,
     -2.2472397e-12F, -3.5720282e-13F},
    {3.4870376e-10F, 0.04833325F,    0.088015914F,    0.112926126F,  0.12098509F,
     0.1141556F,     0.097138286F,   0.07549283F,     0.05399115F,   0.035707243F,
     0.021910444F,   0.012503665F,   0.006647758F,    0.0032971778F, 0.0015271711F,
     0.0006610996F,  0.00026764974F, 0.000101396254F, 3.596056e-05F, 1.1943814e-05F,
     3.7162874e-06F, 1.0835341e-06F, 2.9610374e-07F,  7.585787e-08F, 1.822171e-08F,
     4.1046517e-09F, 8.672037e-10F,  1.7186036e-10F,  3.195116e-11F, 5.5730867e-12F,
     9.120961e-13F,  1.4007308e-13F},
    {-0.3989423F,     -0.38666812F,    -0.35206532F,    -0.30113742F,    -0.24197072F,
     -0.18264909F,    -0.1295176F,     -0.08627732F,    -0.053990968F,   -0.031739652F,
     -0.017528301F,   -0.009093562F,   -0.004431848F,   -0.0020290476F,  -0.0008726823F,
     -0.0003525954F,  -0.00013383004F, -4.771853e-05F,  -1.5983687e-05F, -5.0294825e-06F,
     -1.4867092e-06F, -4.128431e-07F,  -1.0769617e-07F, -2.6391962e-08F, -6.07574e-09F,
     -1.3139616e-09F, -2.669452e-10F,  -5.0946844e-11F, -9.134149e-12F,  -1.5384183e-12F,
     -2.434087e-13F,  -3.61787e-14F},
    {0.5F,           0.40129367F,    0.30853754F,    0.22662735F,   0.15865526F,    0.10564978F,
     0.0668072F,     0.040059157F,   0.022750132F,   0.012224472F,  0.0062096654F,  0.0029797633F,
     0.001349898F,   0.00057702506F, 0.0002326291F,  8.84173e-05F,  3.167125e-05F,  1.0688531e-05F,
     3.3976753e-06F, 1.0170843e-06F, 2.8665198e-07F, 7.604975e-08F, 1.8989612e-08F, 4.462188e-09F,
     9.86592e-10F,   2.0522752e-10F, 4.0160295e-11F, 7.392325e-12F, 1.2798267e-12F, 2.0838863e-13F,
     3.1909435e-14F, 4.5947167e-15F}};

/// The centre of the last piece.
inline constexpr float kTailPiecesReach = 7.75;

INFINI_OPS_SIMD_INLINE Bundle<float> TailByPieces(const Bundle<float>& a) {
  using B = Bundle<float>;
  // Adding this rounds to a number of quarters, which is left in the low bits.
  const B pieces = a + 0x1.8p21F;
  const B t = B::Zip([](Floats x) -> Floats { return _mm512_reduce_ps(x, 2 << 4); }, a);
  const auto look_up = [&](const float* row) __attribute__((always_inline)) {
    const auto of_piece = [row](Floats piece) -> Floats {
      return _mm512_permutex2var_ps(Load(row), BitCast<__m512i>(piece), Load(row + kLanes<float>));
    };
    return B::Zip(of_piece, pieces);
  };
  B sum = look_up(kTailPieces[0]);
  INFINI_OPS_UNROLL for (std::size_t row = 1; row < std::size(kTailPieces); ++row) {
    sum = B::Zip([](Floats x, Floats y, Floats z) { return Fma(x, y, z); }, sum, t,
                 look_up(kTailPieces[row]));
  }
  return sum;
}

/// `GeluOf` finds this by its argument's type. Each lane's own value decides which form it gets.
template <class Math>
INFINI_OPS_SIMD_INLINE Bundle<float> NormalTail(const Bundle<float>& a) {
  Floats furthest = a.vectors[0];
  INFINI_OPS_UNROLL for (int j = 1; j < kBundleVectors; ++j) furthest =
      _mm512_max_ps(furthest, a.vectors[j]);
  const Bundle<float> near = TailByPieces(a);
  if (_mm512_cmp_ps_mask(furthest, Splat(kTailPiecesReach), _CMP_GE_OQ) == 0) [[likely]]
    return near;
  return Math::IfLess(a, Math::Splat(kTailPiecesReach), near, ops::NormalTail<Math>(a));
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_SIMD_NORMAL_TAIL_H_
