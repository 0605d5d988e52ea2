// Every block that there is room for is multiplied, each by a copy of its expert's weights: which
// of them hold routes is known only on the device.

#include "ops/moe_wna16_gemm.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <cstdint>

#include "backends/aten/error_flags.h"
#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

/// Both hold -1 for what is ignored.
struct RouteBlocks {
  /// `[blocks]`.
  at::Tensor experts;
  /// `[blocks, block size]`.
  at::Tensor routes;
};

RouteBlocks ReadRouteBlocks(const RoutedProductProblem& problem) {
  const std::int64_t capacity = problem.capacity();
  const at::Tensor total = ReadIntegers(problem.padded_total);
  FlagAny(Fault::kRoute, total.lt(0).logical_or_(total.gt(capacity)));
  const std::int64_t blocks = DivideRoundingUp(capacity, problem.block_size);
  const at::Tensor is_past =
      CountTo(blocks, total).mul_(problem.block_size).ge(total).logical_or_(total.gt(capacity));
  const at::Tensor experts =
      ReadIntegers(problem.block_experts).narrow(0, 0, blocks).masked_fill_(is_past, -1);
  const at::Tensor is_bad = experts.lt(-1).logical_or_(experts.ge(problem.experts()));
  FlagAny(Fault::kExpert, is_bad);
  experts.masked_fill_(is_bad, -1);

  const std::int64_t size = std::min(problem.block_size, capacity);
  const at::Tensor listed = ReadIntegers(problem.sorted_routes).narrow(0, 0, capacity);
  const at::Tensor routes =
      at::constant_pad_nd(listed, {0, blocks * size - capacity}, problem.routes())
          .view({blocks, size})
          .masked_fill(experts.lt(0).unsqueeze(1), problem.routes());
  const at::Tensor is_after_end = routes.ge(problem.routes()).cumsum(1).gt(0);
  const at::Tensor is_negative = routes.lt(0).logical_and_(is_after_end.logical_not());
  FlagAny(Fault::kRoute, is_negative);
  return {experts, routes.masked_fill_(is_negative.cumsum(1).gt(0).logical_or_(is_after_end), -1)};
}

/// The codes in `bytes` as float32. With 4 bits, `axis` gets twice as long.
at::Tensor UnpackCodes(const at::Tensor& bytes, int bits, std::int64_t axis) {
  at::Tensor whole = bytes.to(at::kFloat).remainder_(256);
  if (bits == 8) return whole;
  return at::stack({whole.remainder(16), whole.div(16, "floor")}, axis + 1).flatten(axis, axis + 1);
}

/// `[blocks, N, K]`.
at::Tensor WeightsOfExperts(const RoutedProductProblem& problem, const at::Tensor& experts) {
  const auto of_experts = [&](const Tensor& stack) { return Take(Read(stack), {experts}); };
  const std::int64_t groups = Extent(problem.scales, 2);
  const at::Tensor weights = UnpackCodes(of_experts(problem.codes), problem.bits, 2)
                                 .unflatten(2, {groups, problem.k() / groups});
  if (problem.zeros) {
    weights.sub_(UnpackCodes(of_experts(*problem.zeros), problem.bits, 1)
                     .narrow(1, 0, problem.n())
                     .unsqueeze(3));
  } else {
    weights.sub_(1 << (problem.bits - 1));
  }
  return weights.mul_(of_experts(problem.scales).unsqueeze(3)).flatten(2);
}

}  // namespace

template <>
void Run(const RoutedProductProblem& problem, const Launch& launch) {
  constexpr std::int64_t kFloatsInStep = std::int64_t{1} << 25U;
  RunOn(problem.out.device(), launch, [&] {
    const RouteBlocks blocks = ReadRouteBlocks(problem);
    const std::int64_t size = blocks.routes.size(1);
    const std::int64_t step = kFloatsInStep / ((problem.n() + size) * (problem.k() + size) + 1) + 1;
    Update(problem.out, [&](at::Tensor& out) {
      out.zero_();
      for (std::int64_t first = 0; first < blocks.routes.size(0); first += step) {
        const at::Tensor routes = blocks.routes.slice(0, first, first + step);
        const Places places{routes.div(problem.topk(), "floor"), routes.remainder(problem.topk())};
        const at::Tensor weights =
            WeightsOfExperts(problem, blocks.experts.slice(0, first, first + step));
        const at::Tensor products =
            Widened(Take(Read(problem.input), {places[0]})).bmm(weights.mT());
        if (problem.route_weights) {
          products.mul_(Take(Read(*problem.route_weights), places).unsqueeze(2));
        }
        Put(out, places, products);
      }
    });
  });
}

}  // namespace infini::ops::aten
