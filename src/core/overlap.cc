#include "core/overlap.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "core/layout.h"

namespace infini::ops {
namespace {

/// The sums `Σ step·count` that a set of terms can reach, each count running from 0 to its limit.
class ReachableSums {
 public:
  void AddTerm(std::int64_t step, std::int64_t limit) {
    if (step == 0 || limit == 0) return;
    std::size_t place = 0;
    while (place < size_ && terms_[place].step > step) ++place;
    if (place < size_ && terms_[place].step == step) {
      terms_[place].limit += limit;
      return;
    }
    for (std::size_t i = size_++; i > place; --i) terms_[i] = terms_[i - 1];
    terms_[place] = {step, limit, 0};
  }

  bool MayContain(std::int64_t sum) {
    terms_[size_] = {};
    for (std::size_t i = size_; i-- > 0;) {
      terms_[i].reach = terms_[i + 1].reach + terms_[i].step * terms_[i].limit;
    }
    return Search(0, sum);
  }

 private:
  struct Term {
    std::int64_t step;
    std::int64_t limit;
    std::int64_t reach;  // The largest sum of this term and those after it.
  };

  // With the longest steps first, slices of one array leave two or three counts to try per term.
  bool Search(std::size_t first, std::int64_t sum) {
    const Term& term = terms_[first];
    if (sum == 0 || --budget_ < 0) return true;
    if (sum < 0 || sum > term.reach) return false;
    // What the leading terms' common divisor leaves over, the rest must make up.
    std::int64_t divisor = 0;
    for (std::size_t i = first; i < size_; ++i) {
      divisor = std::gcd(divisor, terms_[i].step);
      if (sum % divisor > terms_[i + 1].reach) return false;
    }
    for (std::int64_t count = std::min(term.limit, sum / term.step);
         count >= 0 && sum - count * term.step <= terms_[first + 1].reach; --count) {
      if (Search(first + 1, sum - count * term.step)) return true;
    }
    return false;
  }

  // The dimensions of two tensors, the bytes of their elements, and an end marker.
  std::array<Term, 2 * kMaxRank + 2> terms_;
  std::size_t size_ = 0;
  std::int64_t budget_ = std::int64_t{1} << 20U;
};

}  // namespace

std::pair<std::int64_t, std::int64_t> Bounds(const Tensor& tensor) {
  const std::int64_t bytes = ElementBytes(tensor);
  auto lowest = static_cast<std::int64_t>(reinterpret_cast<std::intptr_t>(tensor.data()));
  std::int64_t highest = lowest + bytes - 1;
  for (Tensor::Index axis = 0; axis < std::ssize(tensor.shape()); ++axis) {
    const std::int64_t span = (Extent(tensor, axis) - 1) * tensor.stride(axis) * bytes;
    (span < 0 ? lowest : highest) += span;
  }
  return {lowest, highest};
}

bool OverlapsItself(const Tensor& tensor) {
  if (tensor.IsContiguous()) return false;
  // Two positions that first differ on `axis` must make up for it on the dimensions after it.
  const Tensor::Index rank = std::ssize(tensor.shape());
  for (Tensor::Index axis = 0; axis < rank; ++axis) {
    if (tensor.size(axis) == 1) continue;
    ReachableSums sums;
    sums.AddTerm(std::abs(tensor.stride(axis)), Extent(tensor, axis) - 2);
    std::int64_t target = -std::abs(tensor.stride(axis));
    for (Tensor::Index later = axis + 1; later < rank; ++later) {
      if (tensor.size(later) == 1) continue;
      sums.AddTerm(std::abs(tensor.stride(later)), 2 * (Extent(tensor, later) - 1));
      target += std::abs(tensor.stride(later)) * (Extent(tensor, later) - 1);
    }
    if (sums.MayContain(target)) return true;
  }
  return false;
}

bool Overlap(const Tensor& left, const Tensor& right) {
  const auto [left_lowest, left_highest] = Bounds(left);
  const auto [right_lowest, right_highest] = Bounds(right);
  if (left_highest < right_lowest || right_highest < left_lowest) return false;

  // Walk up from the bottom of one and down from the top of the other: can the walks meet?
  const std::int64_t unit = std::min(ElementBytes(left), ElementBytes(right));
  ReachableSums sums;
  for (const Tensor* tensor : {&left, &right}) {
    const std::int64_t units = ElementBytes(*tensor) / unit;
    sums.AddTerm(1, units - 1);
    for (Tensor::Index axis = 0; axis < std::ssize(tensor->shape()); ++axis) {
      if (tensor->size(axis) == 1) continue;
      sums.AddTerm(std::abs(tensor->stride(axis)) * units, Extent(*tensor, axis) - 1);
    }
  }
  return sums.MayContain((right_highest - left_lowest) / unit);
}

bool AreSameView(const Tensor& left, const Tensor& right) {
  if (left.data() != right.data() || left.dtype() != right.dtype()) return false;
  const auto shape = CommonShape(left.shape(), right.shape());
  return shape && BroadcastTo(left, *shape).strides() == BroadcastTo(right, *shape).strides();
}

}  // namespace infini::ops
