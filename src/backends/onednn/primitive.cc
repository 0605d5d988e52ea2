#include "backends/onednn/primitive.h"

#include <omp.h>

#include <new>

#include "core/errors.h"
#include "core/layout.h"

namespace infini::ops::onednn {
namespace {

/// While it lives, oneDNN plans for one thread and starts no other. The count is this thread's own.
class OneThread {
 public:
  OneThread() { omp_set_num_threads(1); }
  ~OneThread() { omp_set_num_threads(saved_); }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;

 private:
  int saved_ = omp_get_max_threads();
};

/// Runs `body` on one thread, and turns oneDNN's errors into ours.
template <class Body>
auto CallOneDnn(const Body& body) {
  const OneThread one_thread;
  try {
    return body();
  } catch (const dnnl::error& error) {
    if (error.status == dnnl_out_of_memory) throw std::bad_alloc();
    Fail(Error::Kind::kDevice, "oneDNN failed with status ", error.status, ": ", error.what());
  }
}

const dnnl::engine& Engine() {
  // Never destroyed, so that calls work during exit.
  static const auto* const engine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *engine;
}

dnnl::memory::desc Describe(const Tensor& matrix) {
  using Type = dnnl::memory::data_type;
  return {{Extent(matrix, 0), Extent(matrix, 1)},
          matrix.dtype() == DataType::kBFloat16 ? Type::bf16 : Type::f32,
          dnnl::memory::dims{matrix.stride(0), matrix.stride(1)}};
}

dnnl::matmul::primitive_desc Plan(const dnnl::memory::desc& a, const dnnl::memory::desc& b,
                                  const dnnl::memory::desc& sums, bool may_be_empty = false) {
  dnnl::primitive_attr attributes;
  // With scratch of its own, a primitive could not be shared among threads.
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  // Or ONEDNN_DEFAULT_FPMATH_MODE could round float32 factors.
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
#if DNNL_VERSION_MAJOR >= 3
  return {Engine(), a, b, sums, attributes, may_be_empty};
#else
  return {dnnl::matmul::desc(a, b, sums), attributes, Engine(), may_be_empty};
#endif
}

}  // namespace

bool HasAmx() {
  // An ISA's value has the bits of those that it extends.
  constexpr unsigned kAmx = dnnl_cpu_isa_avx512_core_amx;
  static const bool has = (dnnl_get_effective_cpu_isa() & kAmx) == kAmx;
  return has;
}

bool HasBFloat16() {
  static const bool has = CallOneDnn([] {
    const Tensor::Shape shape{32, 32};
    const auto factor = Describe(Tensor(nullptr, shape, DataType::kBFloat16));
    return static_cast<bool>(Plan(factor, factor, Describe(Tensor(nullptr, shape)), true));
  });
  return has;
}

void ClearPrimitiveCache() {
  CallOneDnn([] {
    const int capacity = dnnl::get_primitive_cache_capacity();
    // Another thread is clearing it, and restoring 0 after that one would leave it off.
    if (capacity == 0) return;
    dnnl::set_primitive_cache_capacity(0);
    dnnl::set_primitive_cache_capacity(capacity);
  });
}

Primitive::Primitive(const Tensor& a, const Tensor& b, const Tensor& sums) {
  CallOneDnn([&] {
    a_ = Describe(a);
    b_ = Describe(b);
    sums_ = Describe(sums);
    const auto plan = Plan(a_, b_, sums_);
    scratch_ = plan.scratchpad_desc();
    matmul_ = dnnl::matmul(plan);
  });
}

void Primitive::Run(const void* a, const void* b, void* sums, void* scratch) const {
  CallOneDnn([&] {
    dnnl::stream stream(Engine());
    matmul_.execute(stream, {{DNNL_ARG_SRC, {a_, Engine(), const_cast<void*>(a)}},
                             {DNNL_ARG_WEIGHTS, {b_, Engine(), const_cast<void*>(b)}},
                             {DNNL_ARG_DST, {sums_, Engine(), sums}},
                             {DNNL_ARG_SCRATCHPAD, {scratch_, Engine(), scratch}}});
    stream.wait();
  });
}

}  // namespace infini::ops::onednn
