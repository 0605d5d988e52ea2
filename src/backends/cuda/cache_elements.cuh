#ifndef INFINI_OPS_BACKENDS_CUDA_CACHE_ELEMENTS_CUH_
#define INFINI_OPS_BACKENDS_CUDA_CACHE_ELEMENTS_CUH_

// Between floats and the elements of a cache of keys or values. A kernel learns the fp8 format as
// it runs, so both formats share their code.

#include <cstdint>

#include "backends/common/workspace.h"
#include "backends/cuda/pack.cuh"
#include "ops/float8_math.h"

namespace infini::ops::cuda {

/// uint8 holds fp8 codes.
using CacheTypes =
    DataTypeList<DataType::kFloat16, DataType::kBFloat16, DataType::kFloat32, DataType::kUInt8>;

class Float8Codec {
 public:
  explicit Float8Codec(Float8 format = Float8::kE5M2)
      : shift_(format == Float8::kE4M3 ? 1 : 0), nan_bits_(shift_ * 0x40004000U) {}

  INFINI_OPS_KERNEL_INLINE std::uint8_t Encode(float value) const {
    return static_cast<std::uint8_t>(shift_ != 0
                                         ? RoundToFloat8<Float8::kE4M3, std::uint32_t>(value)
                                         : RoundToFloat8<Float8::kE5M2, std::uint32_t>(value));
  }

  /// What `Decode` leaves for its caller to multiply by, along with the scale.
  INFINI_OPS_KERNEL_INLINE float unit() const { return shift_ != 0 ? 256 : 1; }

  /// The two low bytes of `codes`, over `unit()`. An E5M2 code is the upper byte of a float16. So
  /// is an E4M3 code with a 0 in front of its exponent, a bit into which only NaN's code carries.
  INFINI_OPS_KERNEL_INLINE Pack<Float16, 2> Decode(std::uint32_t codes) const {
    const std::uint32_t upper = (codes << 8U & 0xff00U) | (codes << 16U & 0xff000000U);
    const std::uint32_t magnitudes = (upper & 0x7fff7fffU) >> shift_;
    return {{(upper & 0x80008000U) | magnitudes | ((magnitudes + 0x00800080U) & nan_bits_)}};
  }

 private:
  std::uint32_t shift_;
  std::uint32_t nan_bits_;
};

/// What `CheckScalesOfHeads` returns, as `[heads]`.
inline Tensor ScalesAsVector(const Tensor& scales, Tensor::Size heads,
                             accelerator::Workspace& workspace) {
  if (scales.numel() == 1) return scales.View({heads}, {0});
  if (scales.ndim() == 1) return scales;
  const Tensor copy = workspace.TakeTensor(scales.shape(), scales.dtype());
  if (heads > 0) accelerator::Copy(scales, copy, workspace);
  return copy.View({heads}, {1});
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_CACHE_ELEMENTS_CUH_
