#include "backends/aten/ops/attention/padded.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "backends/aten/float8.h"
#include "backends/aten/indexing.h"
#include "backends/aten/ops/attention/sequences.h"
#include "backends/aten/rotate.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

// The floats that a step's keys or scores may take: 128 MiB keeps a device busy, and fits beside a
// model.
constexpr std::int64_t kFloatsPerStep = std::int64_t{1} << 25U;

std::int64_t HowManyFit(std::int64_t floats_each) {
  return std::max<std::int64_t>(kFloatsPerStep / std::max<std::int64_t>(floats_each, 1), 1);
}

/// The most keys that the queries of one sequence see between them. At least one, to reduce over.
std::int64_t KeySpan(const AttentionProblem& problem) {
  const std::int64_t most = problem.layout.most_keys;
  const std::int64_t reach =
      std::min(problem.window.left, most) + std::min(problem.window.right, most);
  return std::max<std::int64_t>(std::min(most, reach + problem.layout.most_queries), 1);
}

/// Some of the sequences, with the keys and values that they see.
class Group {
 public:
  Group(const AttentionProblem& problem, const AttentionTensors& tensors, const Sequences& all,
        std::int64_t begin, std::int64_t end)
      : problem_(problem),
        tensors_(tensors),
        sequences_(all.Slice(begin, end)),
        begin_(begin),
        end_(end) {
    first_position_ = problem.aligns_first_query ? sequences_.key_begin
                                                 : sequences_.key_end.sub(sequences_.query_count);
    const at::Tensor first_key =
        first_position_.sub(problem.window.left).maximum(sequences_.key_begin);
    keys_ = first_key.add(CountTo(KeySpan(problem), first_key));
    const Places places = Locate(problem, sequences_, keys_);
    is_present_ = AreInside(tensors.k, places);
    const auto read = [&](const at::Tensor& cache, Tensor Float8Cache::* scales) {
      const at::Tensor heads = Take(cache, places);
      const auto& float8 = problem.float8;
      return float8 ? DecodeFloat8(heads, float8->format, *float8.*scales) : Widened(heads);
    };
    k_ = read(tensors.k, &Float8Cache::k_scale).permute({0, 2, 3, 1});
    v_ = read(tensors.v, &Float8Cache::v_scale).permute({0, 2, 1, 3});
  }

  /// Writes the results of `count` queries of each sequence, from its query `first` on.
  void Attend(std::int64_t first, std::int64_t count) const {
    const at::Tensor queries = CountTo(count, k_).add_(first);
    const at::Tensor tokens =
        sequences_.query_begin.add(queries).masked_fill_(queries.ge(sequences_.query_count), -1);
    const at::Tensor weights = ByHeads(ReadQueries(queries, tokens), k_);
    Adjust(weights, queries, first);
    const at::Tensor values = SeenValues(weights);
    const at::Tensor maxima =
        weights.amax(-1, /*keepdim=*/true).clamp_min_(std::numeric_limits<float>::lowest());
    const at::Tensor sums = weights.sub_(maxima).exp_().sum(-1, /*keepdim=*/true);
    const at::Tensor out = ByHeads(weights, values).div_(sums).masked_fill_(sums.eq(0), 0);

    const auto store = [&](const at::Tensor& target, const at::Tensor& by_heads) {
      if (problem_.layout.query_starts) return Put(target[0], {tokens}, by_heads.transpose(1, 2));
      Own(target).narrow(1, first, count).copy_(by_heads.transpose(1, 2));
    };
    store(tensors_.out, out);
    if (tensors_.lse.defined()) store(tensors_.lse, sums.log().add_(maxima).squeeze(-1));
  }

 private:
  at::Tensor Own(const at::Tensor& batch) const { return batch.slice(0, begin_, end_); }

  /// `[B, H, L, X]` times `[B, Hk, X, Y]`. The heads that share a key head are one matrix.
  static at::Tensor ByHeads(const at::Tensor& left, const at::Tensor& right) {
    const std::int64_t group = left.size(1) / right.size(1);
    const at::Tensor rows = left.unflatten(1, {right.size(1), group}).flatten(2, 3);
    return rows.matmul(right).unflatten(2, {group, left.size(2)}).flatten(1, 2);
  }

  /// `[B, H, L, D]`, turned and scaled.
  at::Tensor ReadQueries(const at::Tensor& queries, const at::Tensor& tokens) const {
    const at::Tensor rows = CountTo(tokens.size(0), tokens).unsqueeze(1);
    const at::Tensor q = Widened(Take(Own(tensors_.q), {rows, tokens}));
    if (const auto& appended = problem_.appended; appended && appended->rotary) {
      const AttentionRotary& rotary = *appended->rotary;
      const at::Tensor positions =
          sequences_.key_end.sub(Extent(appended->k, 1)).add(queries, rotary.query_step);
      Rotate(q, LookUpAngles(Read(rotary.cos), Read(rotary.sin), positions), rotary.pairing);
    }
    return q.mul_(problem_.scale).transpose(1, 2);
  }

  /// Caps, biases and hides the scores, which are `[B, H, L, S]`.
  void Adjust(const at::Tensor& scores, const at::Tensor& queries, std::int64_t first) const {
    const at::Tensor ahead =
        keys_.unsqueeze(1).sub(first_position_.add(queries).unsqueeze(2)).unsqueeze(1);
    if (problem_.softcap > 0) scores.div_(problem_.softcap).tanh_().mul_(problem_.softcap);
    if (problem_.alibi_slopes) {
      const at::Tensor slopes = Own(Read(*problem_.alibi_slopes)).unsqueeze(2).unsqueeze(3);
      scores.addcmul_(slopes, ahead.abs().to(at::kFloat), -1);
    }
    if (tensors_.mask.defined() && tensors_.mask.numel() > 0) {
      const at::Tensor mask = Own(tensors_.mask).narrow(1, first, scores.size(2)).transpose(1, 2);
      if (mask.is_floating_point()) scores.add_(mask);
      scores.masked_fill_(mask.is_floating_point() ? mask.eq(-INFINITY) : mask.eq(0), -INFINITY);
    }
    const at::Tensor is_seen = ahead.ge(-problem_.window.left)
                                   .logical_and_(ahead.le(problem_.window.right))
                                   .logical_and_(is_present_.unsqueeze(1).unsqueeze(2));
    scores.masked_fill_(is_seen.logical_not_(), -INFINITY);
  }

  /// With zeros for the keys that no query sees: their weights of 0 would not keep out a NaN.
  at::Tensor SeenValues(const at::Tensor& scores) const {
    if (!tensors_.mask.defined() && !problem_.aligns_first_query) return v_;
    const at::Tensor rows = scores.unflatten(1, {v_.size(1), -1}).flatten(2, 3);
    return v_.masked_fill(rows.eq(-INFINITY).all(2).unsqueeze(-1), 0);
  }

  const AttentionProblem& problem_;
  const AttentionTensors& tensors_;
  Sequences sequences_;
  std::int64_t begin_;
  std::int64_t end_;
  at::Tensor first_position_;  // [B, 1]
  at::Tensor keys_;            // [B, S]
  at::Tensor is_present_;      // [B, S]
  at::Tensor k_;               // [B, Hk, D, S], 0 where not present.
  at::Tensor v_;               // [B, Hk, S, Dv], likewise.
};

}  // namespace

void AttendPadded(const AttentionProblem& problem, const AttentionTensors& tensors) {
  const std::int64_t length = problem.layout.most_queries;
  const std::int64_t heads = tensors.q.size(2);
  if (length == 0 || heads == 0) return;
  const std::int64_t span = KeySpan(problem);
  const std::int64_t queries_per_step = std::min(length, HowManyFit(heads * span));
  const std::int64_t key_floats = tensors.k.size(2) * (tensors.k.size(3) + tensors.v.size(3));
  const std::int64_t group_size = HowManyFit(span * std::max(heads * queries_per_step, key_floats));

  const Sequences sequences = ReadSequences(problem, tensors.q);
  for (std::int64_t begin = 0; begin < tensors.q.size(0); begin += group_size) {
    const Group group(problem, tensors, sequences, begin, begin + group_size);
    for (std::int64_t first = 0; first < length; first += queries_per_step) {
      group.Attend(first, std::min(queries_per_step, length - first));
    }
  }
}

}  // namespace infini::ops::aten
