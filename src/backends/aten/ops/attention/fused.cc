#include "backends/aten/ops/attention/fused.h"

#include <ATen/SDPBackend.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/_flash_attention_forward.h>
#include <ATen/ops/_fused_sdp_choice.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>

#include "backends/aten/indexing.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"
#include "core/layout.h"

namespace infini::ops::aten {
namespace {

// Up to here a call is a decode step, perhaps a speculative one, and fills little of a fused tile.
constexpr std::int64_t kMostQueriesOfDecode = 16;
// FlashAttention's limits. It loads 16 bytes at a time, and a dimension of its grid is the batch.
constexpr std::int64_t kHalvesPerLoad = 8;
constexpr std::int64_t kLargestHead = 256;
constexpr std::int64_t kLargestBatch = 65535;

bool IsCausal(const AttentionProblem& problem) { return problem.window.right == 0; }

bool IsPacked(const AttentionProblem& problem) {
  return problem.layout.query_starts && problem.layout.key_starts;
}

bool HasPlainScores(const AttentionProblem& problem) {
  return !problem.mask && !problem.alibi_slopes && problem.softcap == 0 && problem.scale > 0 &&
         problem.window.left == KeyWindow::kUnlimited &&
         (IsCausal(problem) || problem.window.right == KeyWindow::kUnlimited);
}

bool HasPlainSequences(const AttentionProblem& problem) {
  const SequenceLayout& layout = problem.layout;
  if (problem.appended || layout.block_table || layout.most_keys == 0) return false;
  if (IsPacked(problem)) return true;
  // PyTorch's causal mask for unpacked sequences starts at the first query and the first key.
  return !layout.key_ends && !layout.key_begins && !layout.key_rows &&
         (!IsCausal(problem) || problem.aligns_first_query ||
          layout.key_end == layout.most_queries);
}

bool HasWholeHeads(const AttentionProblem& problem, const Tensor& heads) {
  const std::int64_t size = Extent(heads, -1);
  if (heads.dtype() != problem.q.dtype() || heads.ndim() > 4 || heads.numel() == 0 ||
      heads.stride(-1) != 1 || size != Extent(problem.q, -1) || size % kHalvesPerLoad != 0 ||
      size > kLargestHead || Extent(heads, -3) > std::numeric_limits<std::int32_t>::max() ||
      reinterpret_cast<std::uintptr_t>(heads.data()) % (2 * kHalvesPerLoad) != 0) {
    return false;
  }
  for (Tensor::Index axis = IsPacked(problem) ? 1 : 0; axis + 1 < std::ssize(heads.shape());
       ++axis) {
    const std::int64_t stride = heads.stride(axis);
    if (heads.size(axis) > 1 && (stride <= 0 || stride % kHalvesPerLoad != 0)) return false;
  }
  return true;
}

/// `[B, H, tokens, D]`. Packed sequences look like one.
struct FusedOperands {
  at::Tensor q;
  at::Tensor k;
  at::Tensor v;

  bool shares_heads() const { return q.size(1) != k.size(1); }
};

FusedOperands OperandsOf(const AttentionProblem& problem) {
  const bool is_one = IsPacked(problem) || problem.q.ndim() == 3;
  const auto read = [&](const Tensor& view, std::int64_t tokens) {
    const at::Tensor batch = view.ndim() == 3 ? Read(view).unsqueeze(0) : Read(view);
    return batch.narrow(0, 0, is_one ? 1 : Extent(problem.q, 0))
        .narrow(1, 0, tokens)
        .transpose(1, 2);
  };
  std::int64_t keys = IsPacked(problem) ? Extent(problem.k, 1) : problem.layout.key_end;
  // No query sees the keys after the last one, which may hold NaN.
  if (IsCausal(problem) && !IsPacked(problem)) keys = std::min(keys, Extent(problem.q, -3));
  return {read(problem.q, Extent(problem.q, -3)), read(problem.k, keys), read(problem.v, keys)};
}

/// PyTorch knows what the device can run, and what its user has switched off.
at::SDPBackend ChoiceOfPyTorch(const AttentionProblem& problem, const FusedOperands& operands) {
  try {
    return static_cast<at::SDPBackend>(at::_fused_sdp_choice(
        operands.q, operands.k, operands.v, std::nullopt, /*dropout_p=*/0,
        IsCausal(problem) && !IsPacked(problem), problem.scale, operands.shares_heads()));
  } catch (const c10::Error&) {
    // All that could run it are switched off.
    return at::SDPBackend::error;
  }
}

bool PyTorchHasKernel(const AttentionProblem& problem) {
  const FusedOperands operands = OperandsOf(problem);
  if (!operands.q.is_cpu() && !operands.q.is_cuda()) return false;
  const at::SDPBackend choice = ChoiceOfPyTorch(problem, operands);
  // A GPU that has cuDNN's attention has FlashAttention too.
  const bool has_flash =
      choice == at::SDPBackend::flash_attention || choice == at::SDPBackend::cudnn_attention;
  if (!IsPacked(problem)) return has_flash || choice == at::SDPBackend::efficient_attention;
  static const c10::OperatorHandle packed =
      c10::Dispatcher::singleton().findSchemaOrThrow("aten::_flash_attention_forward", "");
  return has_flash && packed.hasKernelForDispatchKey(operands.q.options().computeDispatchKey());
}

/// The kernel trusts its prefix sums, so they are made to rise and to stay within `total`.
at::Tensor SafeStarts(const NamedIndices& starts, std::int64_t total) {
  return std::get<0>(ReadIntegers(starts.tensor).clamp(0, total).cummax(0))
      .to(at::kInt)
      .contiguous();
}

/// Nor may a sequence be longer than promised: some versions size their scratch by the promise.
at::Tensor WithLengthsUpTo(const at::Tensor& starts, std::int64_t longest) {
  const at::Tensor lengths = starts.diff(1, 0, starts.slice(0, 0, 1)).clamp_max(longest);
  return lengths.cumsum(0, at::kInt).add_(starts[0]);
}

void AttendPacked(const AttentionProblem& problem, const NamedIndices& query_starts,
                  const NamedIndices& key_starts) {
  const at::Tensor q = Read(problem.q)[0];
  const at::Tensor starts =
      WithLengthsUpTo(SafeStarts(query_starts, q.size(0)), problem.layout.most_queries);
  const at::Tensor result = std::get<0>(at::_flash_attention_forward(
      q, Read(problem.k)[0], Read(problem.v)[0], starts,
      SafeStarts(key_starts, Extent(problem.k, 1)), problem.layout.most_queries,
      problem.layout.most_keys, /*dropout_p=*/0, IsCausal(problem),
      /*return_debug_mask=*/false, problem.scale));
  const at::Tensor tokens = CountTo(q.size(0), q).view({-1, 1, 1});
  const at::Tensor is_in_a_sequence = tokens.ge(starts[0]).logical_and_(tokens.lt(starts[-1]));
  Update(problem.out, [&](at::Tensor& out) { at::where_out(out, is_in_a_sequence, result, out); });
}

}  // namespace

bool IsFused(const AttentionProblem& problem) {
  return problem.layout.most_queries > kMostQueriesOfDecode && problem.q.element_size() == 2 &&
         !problem.lse && (problem.q.ndim() == 3 || Extent(problem.q, 0) <= kLargestBatch) &&
         HasPlainScores(problem) && HasPlainSequences(problem) &&
         HasWholeHeads(problem, problem.q) && HasWholeHeads(problem, problem.k) &&
         HasWholeHeads(problem, problem.v) && PyTorchHasKernel(problem);
}

void AttendFused(const AttentionProblem& problem) {
  const SequenceLayout& layout = problem.layout;
  if (layout.query_starts && layout.key_starts)
    return AttendPacked(problem, *layout.query_starts, *layout.key_starts);
  const FusedOperands operands = OperandsOf(problem);
  const at::Tensor out = at::scaled_dot_product_attention(
      operands.q, operands.k, operands.v, std::nullopt, /*dropout_p=*/0, IsCausal(problem),
      problem.scale, operands.shares_heads());
  Write(problem.out, out.transpose(1, 2).squeeze(0));
}

}  // namespace infini::ops::aten
