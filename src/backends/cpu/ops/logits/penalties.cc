#include <algorithm>
#include <utility>

#include "backends/cpu/every_isa.h"
#include "backends/cpu/threads.h"
#include "ops/convert.h"
#include "ops/logits.h"
#include "ops/logits_math.h"

namespace infini::ops::cpu {
namespace {

/// Copies a row's tokens less the padding, up to `limit`, and returns the end of the copy.
std::int64_t* CopyHistory(const TokenHistory& history, std::int64_t row, std::int64_t vocabulary,
                          std::int64_t* to, const std::int64_t* limit) {
  const Tensor tokens = history.Of(row);
  const std::int64_t count = std::min<std::int64_t>(Extent(tokens, 0), limit - to);
  const std::int64_t stride = tokens.stride(0);
  VisitType(IndexTypes{}, tokens.dtype(), [&]<class T>(T) {
    for (std::int64_t i = 0; i < count; ++i) {
      // Volatile, so that what is checked is what is kept.
      const auto token = static_cast<std::int64_t>(tokens.data_as<const volatile T>()[i * stride]);
      *to = token;
      to += token >= 0 && token < vocabulary ? 1 : 0;
    }
  });
  return to;
}

/// `counts` has room for the vocabulary, but only the entries of the row's tokens are touched.
void PenaliseRow(const PenaltiesProblem& problem, std::int64_t row, std::int64_t* tokens,
                 std::int64_t room, std::int64_t* counts) {
  const Penalties<double> penalties{problem.presence.OnHost(row), problem.frequency.OnHost(row),
                                    problem.repetition.OnHost(row)};
  const bool counts_prompt = penalties.repetition != 1;
  if (penalties.presence == 0 && penalties.frequency == 0 && !counts_prompt) return;

  const Tensor& logits = problem.logits;
  const std::int64_t vocabulary = Extent(logits, 1);
  std::int64_t* prompt = CopyHistory(problem.output, row, vocabulary, tokens, tokens + room);
  const std::int64_t* end =
      counts_prompt ? CopyHistory(problem.prompt, row, vocabulary, prompt, tokens + room) : prompt;
  for (const std::int64_t* token = tokens; token < end; ++token) counts[*token] = 0;
  for (const std::int64_t* token = tokens; token < prompt; ++token) ++counts[*token];

  VisitType(AllFloatTypes{}, logits.dtype(), [&]<class T>(T) {
    T* start = logits.data_as<T>() + row * logits.stride(0);
    const std::int64_t stride = logits.stride(1);
    constexpr std::int64_t kDone = -1;
    for (const std::int64_t* token = tokens; token < end; ++token) {
      const std::int64_t count = std::exchange(counts[*token], kDone);
      if (count == kDone) continue;
      T& logit = start[*token * stride];
      logit = ConvertTo<T>(penalties.Apply(ReadExactly(&logit), count));
    }
  });
}

void ApplyPenaltiesToRows(const PenaltiesProblem& problem) {
  const std::int64_t rows = Extent(problem.logits, 0);
  std::int64_t longest = 0;
  double total = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t length =
        Extent(problem.prompt.Of(row), 0) + Extent(problem.output.Of(row), 0);
    longest = std::max(longest, length);
    total += static_cast<double>(length);
  }

  const ScratchParts parts(
      {BytesOf<std::int64_t>(longest), BytesOf<std::int64_t>(Extent(problem.logits, 1))});
  const Scratch scratch(parts.bytes(), ThreadsFor(total, grain::kScalarPowers, rows));
  ParallelTasks(rows, scratch, [&](std::int64_t row, void* memory) {
    const auto [tokens, counts] = parts.In(memory);
    PenaliseRow(problem, row, static_cast<std::int64_t*>(tokens), longest,
                static_cast<std::int64_t*>(counts));
  });
}

}  // namespace

INFINI_OPS_RUN_ON_EVERY_ISA(PenaltiesProblem, ApplyPenaltiesToRows)

}  // namespace infini::ops::cpu
