#ifndef INFINI_OPS_OPS_ATTENTION_ARGUMENTS_H_
#define INFINI_OPS_OPS_ATTENTION_ARGUMENTS_H_

// The checks and views that the attention operators have in common.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/checks.h"
#include "ops/attention.h"
#include "ops/cache_format.h"

namespace infini::ops::attention {

/// A broadcast tensor can have any head size, and scratch is a multiple of it.
void RequireHeadSizes(NamedTensor q, NamedTensor v);

/// The dtypes and shapes of the operators that don't broadcast. Heads are the last dimension but
/// one of q and out, and dimension `key_head_axis` of k and v. The ranks of q and k are known.
void RequireOperands(NamedTensor q, NamedTensor k, NamedTensor v, NamedTensor out,
                     Tensor::Index key_head_axis, std::optional<Float8> float8 = {});

void RequireNoDropout(double dropout_p);

/// That `name` is given exactly when `condition`, which is in words, holds.
void RequireGivenIf(const char* name, bool given, const char* condition, bool holds);

float Scale(const char* name, std::optional<double> scale, std::size_t head_size);
float Softcap(double softcap);
KeyWindow Window(const std::vector<std::int64_t>& window_size, bool causal);

NamedIndices IndexVector(NamedTensor argument, std::size_t length);

/// How many sequences these prefix sums describe.
std::size_t SequenceCount(NamedTensor starts);

/// Puts the table in `problem`, whose k is `pages` as the problem has it.
void SetBlockTable(AttentionProblem& problem, NamedTensor table, NamedTensor pages);

/// Puts slopes of shape [H] or [B, H] in `problem`, which has its q.
void SetAlibiSlopes(AttentionProblem& problem, const std::optional<Tensor>& slopes);

/// Puts the format and its scales in `problem`, which has its k.
void SetFloat8(AttentionProblem& problem, Float8 format, const std::optional<Tensor>& k_scale,
               const std::optional<Tensor>& v_scale);

/// The view with a new first dimension, along which it repeats.
Tensor Repeated(const Tensor& tensor, std::size_t count);

/// The view with the two dimensions before the last swapped: tokens and heads.
Tensor SwapTokensAndHeads(const Tensor& tensor);

}  // namespace infini::ops::attention

#endif  // INFINI_OPS_OPS_ATTENTION_ARGUMENTS_H_
