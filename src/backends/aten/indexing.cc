#include "backends/aten/indexing.h"

#include <ATen/core/List.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/where.h>

#include <cstddef>
#include <optional>

namespace infini::ops::aten {
namespace {

using IndexList = c10::List<std::optional<at::Tensor>>;

/// The places, with the first of the tensor for any that is not `inside`.
IndexList Confined(const Places& places, const at::Tensor& inside) {
  IndexList confined;
  for (const at::Tensor& indices : places) confined.push_back(indices.mul(inside));
  return confined;
}

at::Tensor PaddedToRank(at::Tensor mask, std::int64_t rank) {
  while (mask.dim() < rank) mask = mask.unsqueeze(-1);
  return mask;
}

}  // namespace

at::Tensor CountTo(std::int64_t count, const at::Tensor& neighbour) {
  return at::arange(count, neighbour.options().dtype(at::kLong));
}

at::Tensor AreInside(const at::Tensor& tensor, const Places& places) {
  at::Tensor inside;
  std::int64_t axis = 0;
  for (const at::Tensor& indices : places) {
    const at::Tensor fits = indices.ge(0).logical_and(indices.lt(tensor.size(axis++)));
    inside = inside.defined() ? inside.logical_and(fits) : fits;
  }
  return inside;
}

at::Tensor AreOutside(const at::Tensor& tensor, const Places& places) {
  return AreInside(tensor, places).logical_not_();
}

at::Tensor Take(const at::Tensor& source, const Places& places) {
  const at::Tensor inside = AreInside(source, places);
  at::DimVector shape(inside.sizes());
  shape.append(source.sizes().begin() + std::ssize(places), source.sizes().end());
  if (source.numel() == 0) return source.new_zeros(shape);
  // PyTorch reads an index with no dimensions on the host.
  const at::Tensor listed = inside.unsqueeze(0);
  const at::Tensor taken = source.index(Confined(places, listed));
  return taken.masked_fill_(PaddedToRank(listed.logical_not(), taken.dim()), 0).squeeze(0);
}

void Put(const at::Tensor& target, const Places& places, const at::Tensor& values) {
  if (target.numel() == 0 || values.numel() == 0) return;
  const at::Tensor inside = AreInside(target, places);
  const at::Tensor is_wanted = inside.flatten();
  // A write that is not wanted repeats one that is. If none is, all put back what is there.
  const at::Tensor repeated = is_wanted.to(at::kInt).argmax(0, /*keepdim=*/true);
  const at::Tensor writes = at::where(is_wanted, CountTo(is_wanted.size(0), target), repeated);
  IndexList confined = Confined(places, inside);
  at::Tensor first = target;
  for (std::size_t axis = 0; axis < places.size(); ++axis) {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `Confined` fills every entry.
    confined.set(axis, confined.get(axis)->flatten().index_select(0, writes));
    first = first.select(0, 0);
  }
  const at::Tensor rows = values.unsqueeze(0).flatten(0, inside.dim()).index_select(0, writes);
  target.index_put_(confined, at::where(is_wanted.any(), rows.to(target.scalar_type()), first));
}

}  // namespace infini::ops::aten
