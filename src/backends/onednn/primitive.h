#ifndef INFINI_OPS_BACKENDS_ONEDNN_PRIMITIVE_H_
#define INFINI_OPS_BACKENDS_ONEDNN_PRIMITIVE_H_

// All our calls of oneDNN.

#include <cstdint>
#include <oneapi/dnnl/dnnl.hpp>

#include "infini/ops/tensor.h"

namespace infini::ops::onednn {

/// Whether oneDNN will use AMX. The first call asks Linux to let the process do so.
bool HasAmx();

/// Whether oneDNN multiplies bfloat16 on this processor, which on x86 takes about AVX-512.
bool HasBFloat16();

void ClearPrimitiveCache();

/// `sums = a @ b` in float32, for matrices laid out as those given. It runs on the calling thread
/// alone, and several threads may run it at once.
class Primitive {
 public:
  Primitive(const Tensor& a, const Tensor& b, const Tensor& sums);

  std::int64_t scratch_bytes() const { return static_cast<std::int64_t>(scratch_.get_size()); }

  void Run(const void* a, const void* b, void* sums, void* scratch) const;

 private:
  dnnl::memory::desc a_;
  dnnl::memory::desc b_;
  dnnl::memory::desc sums_;
  dnnl::memory::desc scratch_;
  dnnl::matmul matmul_;
};

}  // namespace infini::ops::onednn

#endif  // INFINI_OPS_BACKENDS_ONEDNN_PRIMITIVE_H_
