#ifndef INFINI_OPS_PACKED_WEIGHT_H_
#define INFINI_OPS_PACKED_WEIGHT_H_

#include <cstddef>
#include <memory>
#include <type_traits>

#include "infini/ops/export.h"
#include "infini/ops/tensor.h"

namespace infini::ops {
namespace detail {
struct Pack;
}

/// A copy of a matrix in the order that products read fastest, to pass in place of Gemm's `b` or
/// Linear's `weight`. It never changes, and copies of this object share it.
class INFINI_OPS_API PackedWeight {
 public:
  /// `b` is `[K, N]`, or with `trans_b` `[N, K]`, as Linear's weight is.
  explicit PackedWeight(const Tensor& b, bool trans_b = false);

  /// That of the matrix as it was given.
  const Tensor::Shape& shape() const;
  DataType dtype() const;
  const Device& device() const;
  bool trans_b() const;
  std::size_t size_in_bytes() const;

 private:
  friend class Weight;

  std::shared_ptr<const detail::Pack> pack_;
};

/// An argument that is a view of a tensor or of a `PackedWeight`.
class INFINI_OPS_API Weight : public Tensor {
 public:
  using Tensor::Tensor;
  Weight() = default;
  Weight(const PackedWeight& packed);
  template <class View, std::enable_if_t<std::is_convertible_v<const View&, Tensor>, int> = 0>
  Weight(const View& view) : Tensor(ViewOf(view)) {}

  /// Null for a tensor. With a pack, the strides may not tell where the elements are.
  const detail::Pack* pack() const { return pack_; }

 private:
  static Tensor ViewOf(const Tensor& tensor) { return tensor; }

  const detail::Pack* pack_ = nullptr;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_PACKED_WEIGHT_H_
