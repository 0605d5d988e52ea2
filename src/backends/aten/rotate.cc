#include "backends/aten/rotate.h"

#include <cstdint>

#include "backends/aten/indexing.h"

namespace infini::ops::aten {

Angles LookUpAngles(const at::Tensor& cos, const at::Tensor& sin, const at::Tensor& positions) {
  const at::Tensor is_missing = AreOutside(cos, {positions}).unsqueeze(-1);
  return {Take(cos, {positions}).masked_fill_(is_missing, 1), Take(sin, {positions})};
}

void Rotate(const at::Tensor& heads, const Angles& angles, RotaryPairing pairing) {
  const at::Tensor cos = angles.cos.to(heads.scalar_type()).unsqueeze(2);
  const at::Tensor sin = angles.sin.to(heads.scalar_type()).unsqueeze(2);
  const std::int64_t pairs = cos.size(-1);
  const auto first = PlacesOfPair<std::int64_t>(pairing, 0, pairs);
  const std::int64_t step = PlacesOfPair<std::int64_t>(pairing, 1, pairs).x;
  const at::Tensor x = heads.slice(-1, first.x, first.x + step * pairs, step);
  const at::Tensor y = heads.slice(-1, first.y, first.y + step * pairs, step);
  const at::Tensor turned_x = x.mul(cos).addcmul_(y, sin, -1);
  y.mul_(cos).addcmul_(x, sin);
  x.copy_(turned_x);
}

}  // namespace infini::ops::aten
