#ifndef INFINI_OPS_OPERATORS_GET_CUTLASS_MOE_MM_DATA_H_
#define INFINI_OPS_OPERATORS_GET_CUTLASS_MOE_MM_DATA_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API GetCutlassMoeMmData;

template <>
struct Arguments<GetCutlassMoeMmData> {
  Tensor topk_ids;
  std::int64_t num_experts = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  bool is_gated = true;
  Tensor expert_offsets;
  Tensor problem_sizes1;
  Tensor problem_sizes2;
  Tensor input_permutation;
  Tensor output_permutation;
  std::optional<Tensor> blockscale_offsets;

  static constexpr const char* kName = "get_cutlass_moe_mm_data";
  static constexpr const char* kDoc =
      R"(Sorts assignments of tokens to experts, and gives the sizes of each expert's two GEMMs.

An assignment is a flat index into topk_ids, which is [T, topk] with R elements. The outputs are
int32. With c assignments to an expert, expert_offsets, [E + 1], gets the prefix sums of c, and
blockscale_offsets those of c rounded up to 128. problem_sizes1 and problem_sizes2, [E, 3], get
(c, 2 * n if is_gated else n, k) and (c, k, n). Their first two columns swap if R <= 64 and there is
no blockscale_offsets. output_permutation, [R], gets each assignment's row, or expert_offsets[E] for
an id of -1. input_permutation, [R], gets each row's token, and then zeros.)";

  static constexpr std::tuple kFields{
      Input("topk_ids", &Arguments::topk_ids),
      Attribute("num_experts", &Arguments::num_experts),
      Attribute("n", &Arguments::n),
      Attribute("k", &Arguments::k),
      Attribute("is_gated", &Arguments::is_gated),
      Output("expert_offsets", &Arguments::expert_offsets),
      Output("problem_sizes1", &Arguments::problem_sizes1),
      Output("problem_sizes2", &Arguments::problem_sizes2),
      Output("input_permutation", &Arguments::input_permutation),
      Output("output_permutation", &Arguments::output_permutation),
      Output("blockscale_offsets", &Arguments::blockscale_offsets),
  };

  template <auto... kRest>
  using AfterSizes = Signature<&Arguments::topk_ids, &Arguments::num_experts, &Arguments::n,
                               &Arguments::k, kRest...>;
  template <auto... kRest>
  using WithoutIsGated =
      AfterSizes<&Arguments::expert_offsets, &Arguments::problem_sizes1, &Arguments::problem_sizes2,
                 &Arguments::input_permutation, &Arguments::output_permutation, kRest...>;
  template <auto... kRest>
  using WithIsGated =
      AfterSizes<&Arguments::is_gated, &Arguments::expert_offsets, &Arguments::problem_sizes1,
                 &Arguments::problem_sizes2, &Arguments::input_permutation,
                 &Arguments::output_permutation, kRest...>;
  using Signatures = TypeList<WithoutIsGated<>, WithoutIsGated<&Arguments::blockscale_offsets>,
                              WithIsGated<>, WithIsGated<&Arguments::blockscale_offsets>>;
};

class GetCutlassMoeMmData : public Operator<GetCutlassMoeMmData> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_GET_CUTLASS_MOE_MM_DATA_H_
