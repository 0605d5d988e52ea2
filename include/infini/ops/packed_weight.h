#ifndef INFINI_OPS_PACKED_WEIGHT_H_
#define INFINI_OPS_PACKED_WEIGHT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>

#include "infini/ops/export.h"
#include "infini/ops/handle.h"
#include "infini/ops/tensor.h"

namespace infini::ops {
namespace detail {
struct Pack;
}

/// How products with a quantised weight treat their other factor.
enum class Activations : std::uint8_t {
  kFloat,  ///< As it is: the result is that of a float32 product with the unpacked weight.
  kInt8,   ///< Rounded to int8 in blocks of 32 with a scale each, for integer dot products.
};

/// A copy of a matrix in the order that products read fastest, to pass in place of Gemm's `b`, or
/// of Linear's or Embedding's `weight`. It never changes, and copies of this object share it.
///
/// It is on the device of its source, which may have one more, first dimension: a stack, as for
/// `FusedMoe`.
class INFINI_OPS_API PackedWeight {
 public:
  /// `b` is `[K, N]`, or with `trans_b` `[N, K]`, as Linear's weight is.
  explicit PackedWeight(const Tensor& b, bool trans_b = false);
  /// Quantises it to "q8_0", "q4_0", "q4_k" or "q6_k".
  PackedWeight(const Tensor& b, bool trans_b, std::string_view format,
               Activations activations = Activations::kFloat);

  // These three take a quantised `[N, K]` matrix as it is, and make a pack with `trans_b`.

  /// `data` is uint8 `[N, bytes]`: rows of blocks of a type such as "q4_k".
  static PackedWeight FromGguf(const Tensor& data, std::string_view format,
                               Activations activations = Activations::kFloat);
  /// `(codes - zeros) * scales`, with uint8 `[N, K]` codes and `[N, G]` scales and zeros. Without
  /// zeros they are `2^(bits - 1)`. Without a `[K]` group index, groups are runs of `K / G`.
  static PackedWeight FromGroups(const Tensor& codes, const Tensor& scales,
                                 const std::optional<Tensor>& zeros = std::nullopt, int bits = 4,
                                 const std::optional<Tensor>& group_index = std::nullopt,
                                 Activations activations = Activations::kFloat);
  /// `codes * scales`, with the bytes of E4M3 values as uint8 `[N, K]`. Along each axis, `scales`
  /// has one entry, one for each element, or one for each `block`.
  static PackedWeight FromFp8(const Tensor& codes, const Tensor& scales,
                              std::array<std::int64_t, 2> block = {128, 128});

  /// Writes the values that products multiply by. `out` has this shape, and any float dtype.
  void Unpack(const Tensor& out, const Handle& handle = {}) const;

  /// That of the matrix as it was given.
  const Tensor::Shape& shape() const;
  /// float32 for a quantised weight.
  DataType dtype() const;
  const Device& device() const;
  bool trans_b() const;
  /// A GGUF type, "groups" or "fp8"; empty if it is not quantised.
  std::string_view format() const;
  Activations activations() const;
  std::size_t size_in_bytes() const;

 private:
  friend class Weight;

  explicit PackedWeight(detail::Pack pack);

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
