#include <utility>

#include "core/dispatch.h"
#include "ops/logits/shared.h"

namespace infini::ops {
namespace {

constexpr SettingRule kPresenceRule{"presence_penalties", IsPenalty<double>, "a finite number"};
constexpr SettingRule kFrequencyRule{"frequency_penalties", IsPenalty<double>, "a finite number"};
constexpr SettingRule kRepetitionRule{"repetition_penalties", IsRepetitionPenalty<double>,
                                      "a finite number above 0"};

void RequireHistory(const TokenHistory& history, const Tensor& logits) {
  const auto& [name, cu_lens_name, tokens, cu_lens] = history;
  if (!tokens) {
    if (cu_lens) RefuseType(cu_lens_name, " is given without ", name, "; expected both");
    return;
  }
  RequireIndices({name, *tokens});
  const std::size_t rows = logits.size(0);
  if (cu_lens) {
    RequireRank({name, *tokens}, 1);
    RequireIndices({cu_lens_name, *cu_lens});
    RequireShape({cu_lens_name, *cu_lens}, {rows + 1});
  } else if (tokens->ndim() != 2 || tokens->size(0) != rows) {
    RefuseValue(name, " is ", tokens->shape(), "; expected [", rows, ", L], or ", cu_lens_name,
                " beside it");
  }
}

void CheckHistoryOfRow(const TokenHistory& history, std::int64_t row, std::int64_t vocabulary) {
  const Tensor tokens = history.Of(row);
  const std::int64_t count = Extent(tokens, 0);
  const std::int64_t stride = tokens.stride(0);
  VisitType(IndexTypes{}, tokens.dtype(), [&]<class T>(T) {
    for (std::int64_t i = 0; i < count; ++i) {
      const T token = tokens.data_as<const T>()[i * stride];
      if (std::cmp_less(token, -1) || std::cmp_greater(token, vocabulary)) {
        RefuseValue(history.name, " holds ", token, "; expected one of the ", vocabulary,
                    " tokens, or -1 or ", vocabulary, " as padding");
      }
    }
  });
}

}  // namespace

Tensor TokenHistory::Of(std::int64_t row) const {
  if (!tokens) return Tensor(nullptr, {0}, DataType::kInt32);
  const Tensor& all = *tokens;
  if (!cu_lens) return all.View({all.size(1)}, {all.stride(1)}, row * all.stride(0));
  const std::int64_t begin = LookUp(*cu_lens, row);
  const std::int64_t end = LookUp(*cu_lens, row + 1);
  if (begin < 0 || end < begin || end > Extent(all, 0)) {
    RefuseValue(cu_lens_name, " gives row ", row, " the tokens from ", begin, " to ", end,
                "; expected a range within the ", all.size(0), " of ", name);
  }
  return all.View({static_cast<std::size_t>(end - begin)}, {all.stride(0)}, begin * all.stride(0));
}

PenaltiesProblem Check(const Arguments<ApplyPenalties>& args) {
  RequireLogits(args.logits);
  PenaltiesProblem problem{
      args.logits,
      {"prompt_tokens", "cu_prompt_lens", args.prompt_tokens, args.cu_prompt_lens},
      {"output_tokens", "cu_output_lens", args.output_tokens, args.cu_output_lens}};
  RequireHistory(problem.prompt, args.logits);
  RequireHistory(problem.output, args.logits);
  kPresenceRule.Set(problem.presence, args.presence_penalties, args.logits);
  kFrequencyRule.Set(problem.frequency, args.frequency_penalties, args.logits);
  kRepetitionRule.Set(problem.repetition, args.repetition_penalties, args.logits);
  return problem;
}

void CheckValues(const PenaltiesProblem& problem) {
  for (std::int64_t row = 0; row < Extent(problem.logits, 0); ++row) {
    kPresenceRule.CheckValue(problem.presence, row);
    kFrequencyRule.CheckValue(problem.frequency, row);
    kRepetitionRule.CheckValue(problem.repetition, row);
    CheckHistoryOfRow(problem.prompt, row, Extent(problem.logits, 1));
    CheckHistoryOfRow(problem.output, row, Extent(problem.logits, 1));
  }
}

template struct detail::Dispatcher<ApplyPenalties>;

}  // namespace infini::ops
