#include "backends/cuda/cudnn/shape.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/layout.h"
#include "ops/attention/sequences.h"

namespace infini::ops::cuda::cudnn {
namespace {

// Up to here a call is a decoding step, perhaps a speculative one, and fills little of a tile.
constexpr std::int64_t kMostQueriesOfDecode = 16;
// Each sequence's block reads all the prefix sums.
constexpr std::int64_t kMostSequences = 1024;
constexpr std::int64_t kLongestSequence = std::int64_t{1} << 22U;
constexpr std::int64_t kHalvesPerLoad = 8;
constexpr std::int64_t kLargestHead = 256;

bool IsPaged(const AttentionProblem& problem) { return problem.layout.block_table.has_value(); }

/// An operand as four dimensions. Packed sequences look like one.
struct Heads {
  std::int64_t batch;
  std::int64_t tokens;
  std::int64_t heads;
  std::int64_t size;
  Strides strides;

  Heads(const Tensor& tensor, bool is_packed)
      : batch(is_packed || tensor.ndim() == 3 ? 1 : Extent(tensor, 0)),
        tokens(Extent(tensor, -3)),
        heads(Extent(tensor, -2)),
        size(Extent(tensor, -1)),
        strides{tensor.stride(0), heads == 1 ? size : tensor.stride(-2), tensor.stride(-3)} {
    if (batch == 1) strides.batch = std::max(tokens * strides.token, heads * strides.head);
  }

  bool HasWholeLoads() const {
    const auto is_whole = [](std::int64_t count) {
      return count > 0 && count % kHalvesPerLoad == 0;
    };
    return std::ranges::all_of(std::array{size, strides.batch, strides.head, strides.token},
                               is_whole);
  }

  /// cuDNN documents its offsets as int32.
  bool HasSmallOffsets() const {
    return (batch - 1) * strides.batch + tokens * strides.token + (heads - 1) * strides.head <=
           std::numeric_limits<std::int32_t>::max();
  }

  /// Whether it is one run of tokens, each with all its heads, in which sequences follow in order.
  bool IsRunOfTokens() const {
    return heads * strides.head <= strides.token && strides.batch % strides.token == 0 &&
           strides.batch >= tokens * strides.token;
  }
};

struct Operands {
  Heads q;
  Heads k;
  Heads v;
  Heads out;
  bool is_ragged;

  explicit Operands(const AttentionProblem& problem)
      : q(problem.q, problem.layout.query_starts.has_value()),
        k(problem.k, problem.layout.key_starts && !IsPaged(problem)),
        v(problem.v, problem.layout.key_starts && !IsPaged(problem)),
        out(problem.out, problem.layout.query_starts.has_value()),
        is_ragged(q.HasWholeLoads() && k.HasWholeLoads() && v.HasWholeLoads() &&
                  out.HasWholeLoads() && q.IsRunOfTokens() && out.IsRunOfTokens() &&
                  (IsPaged(problem) || (k.IsRunOfTokens() && v.IsRunOfTokens()))) {}

  bool All(bool (Heads::*test)() const) const {
    return (q.*test)() && (k.*test)() && (v.*test)() && (out.*test)();
  }
};

std::string_view ObjectToOptions(const AttentionProblem& problem) {
  if (problem.q.element_size() != 2 || problem.k.dtype() != problem.q.dtype()) {
    return "it needs queries and keys that are both float16 or both bfloat16";
  }
  if (problem.mask || problem.alibi_slopes || problem.softcap > 0 || problem.scale <= 0) {
    return "it takes no mask, ALiBi or soft cap, and only a positive scale";
  }
  if (problem.lse) return "it gives no softmax_lse";
  if (problem.appended || problem.layout.key_begins || problem.layout.key_rows) {
    return "it takes no new keys, cache_leftpad or cache_batch_idx";
  }
  return {};
}

std::string_view ObjectToSizes(const AttentionProblem& problem) {
  const SequenceLayout& layout = problem.layout;
  if (layout.most_queries <= kMostQueriesOfDecode || layout.most_keys == 0 ||
      problem.k.numel() == 0 || problem.out.numel() == 0) {
    return "it is for prompts: more than 16 queries, and some keys";
  }
  if (problem.q.ndim() > 4 || BatchSize(problem) > kMostSequences ||
      std::max(layout.most_queries, layout.most_keys) > kLongestSequence) {
    return "it takes one batch dimension, of up to 1,024 sequences of up to 4,194,304 tokens";
  }
  const std::int64_t size = Extent(problem.q, -1);
  const std::int64_t value_size = Extent(problem.v, -1);
  if (size > kLargestHead || (size != value_size && (size != 192 || value_size != 128))) {
    return "it needs keys and values of one size up to 256, or of 192 and 128";
  }
  if (IsPaged(problem) && !std::has_single_bit(problem.k.size(1))) {
    return "it needs a page size that is a power of two";
  }
  return {};
}

std::string_view ObjectToLayouts(const AttentionProblem& problem) {
  const auto is_aligned = [](const Tensor* tensor) {
    return tensor->stride(-1) == 1 &&
           reinterpret_cast<std::uintptr_t>(tensor->data()) % (2 * kHalvesPerLoad) == 0;
  };
  const Operands operands(problem);
  if (!operands.All(&Heads::HasWholeLoads) ||
      !std::ranges::all_of(std::array{&problem.q, &problem.k, &problem.v, &problem.out},
                           is_aligned)) {
    return "it needs heads in contiguous, aligned runs of 8 elements, and positive strides";
  }
  if (!operands.All(&Heads::HasSmallOffsets)) return "a tensor spans 2^31 elements or more";
  if (problem.layout.query_starts && !operands.is_ragged) {
    return "it needs each packed token's heads together";
  }
  return {};
}

/// The first of `least`, `least * factor`, and so on, that holds `count`.
std::int64_t Bucket(std::int64_t count, std::int64_t least, std::int64_t factor) {
  while (least < count) least *= factor;
  return least;
}

}  // namespace

std::int64_t Shape::pages_per_sequence() const {
  return page_size > 0 ? DivideRoundingUp(keys, page_size) : 0;
}

std::string_view ObjectToShape(const AttentionProblem& problem) {
  for (const auto object : {ObjectToOptions, ObjectToSizes, ObjectToLayouts}) {
    if (const std::string_view objection = object(problem); !objection.empty()) return objection;
  }
  return {};
}

Shape ShapeOf(const AttentionProblem& problem) {
  const Operands operands(problem);
  Shape shape{.dtype = problem.q.dtype(),
              .is_ragged = operands.is_ragged,
              .batch = BatchSize(problem),
              .queries = problem.layout.most_queries,
              .keys = problem.layout.most_keys,
              .heads = operands.q.heads,
              .key_heads = operands.k.heads,
              .size = operands.q.size,
              .value_size = operands.v.size,
              .pages = IsPaged(problem) ? operands.k.batch : 0,
              .page_size = IsPaged(problem) ? operands.k.tokens : 0,
              .q = operands.q.strides,
              .k = operands.k.strides,
              .v = operands.v.strides,
              .out = operands.out.strides,
              .left = std::nullopt,
              .right = std::nullopt,
              .aligns_first_query = problem.aligns_first_query,
              .scale = problem.scale};
  if (shape.is_ragged) {
    // Spare sequences and queries cost blocks that end at once. Spare keys cost only a longer table
    // of pages, so their steps are coarser.
    shape.batch = Bucket(shape.batch, 1, 2);
    shape.queries = Bucket(shape.queries, 128, 2);
    shape.keys = Bucket(std::max(shape.keys, shape.queries), 2048, 8);
    for (Strides* run : {&shape.q, &shape.out}) run->batch = shape.queries * run->token;
    if (!IsPaged(problem)) {
      for (Strides* run : {&shape.k, &shape.v}) run->batch = shape.keys * run->token;
    }
  }
  const std::int64_t reach = std::max(shape.queries, shape.keys);
  if (problem.window.left < reach) shape.left = problem.window.left;
  if (problem.window.right < reach) shape.right = problem.window.right;
  return shape;
}

std::array<std::int64_t, kKeySize> KeyOf(int device, const Shape& shape) {
  std::array<std::int64_t, kKeySize> key = {device,
                                            static_cast<std::int64_t>(shape.dtype),
                                            shape.is_ragged ? 1 : 0,
                                            shape.batch,
                                            shape.queries,
                                            shape.keys,
                                            shape.heads,
                                            shape.key_heads,
                                            shape.size,
                                            shape.value_size,
                                            shape.pages,
                                            shape.page_size,
                                            shape.left.value_or(-1),
                                            shape.right.value_or(-1),
                                            shape.aligns_first_query ? 1 : 0,
                                            std::bit_cast<std::int32_t>(shape.scale)};
  std::size_t size = 16;
  for (const Strides& strides : {shape.q, shape.k, shape.v, shape.out}) {
    for (const std::int64_t stride : {strides.batch, strides.head, strides.token}) {
      key.at(size++) = stride;
    }
  }
  return key;
}

}  // namespace infini::ops::cuda::cudnn
