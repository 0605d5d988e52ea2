// The few-rows kernel for each width and alphabet of codes. Scales are few, so all their kinds are
// told apart as it runs.

#include "backends/cuda/quantised/few_rows.cuh"
#include "backends/cuda/quantised/reader.cuh"

namespace infini::ops::cuda {
namespace {

/// `sum` plus the products of four unsigned bytes with four signed ones.
INFINI_OPS_KERNEL_INLINE int DotOfBytes(std::uint32_t levels, std::uint32_t values, int sum) {
#if defined(INFINI_OPS_HAS_NVIDIA_EXTENSIONS) && defined(__CUDA_ARCH__)
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(levels), "r"(values));
#else
#pragma unroll
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<std::uint8_t>(levels >> shift) * static_cast<std::int8_t>(values >> shift);
  }
#endif
  return sum;
}

/// A block of a quad, in registers. Its halves take turns at the front, so that a loop over them
/// need not be unrolled, which would take too many registers.
template <int kBits, Alphabet kAlphabet>
struct LoadedBlock {
  INFINI_OPS_KERNEL_INLINE LoadedBlock(const MatrixView& matrix, std::int64_t column, int block) {
    const BlockReader<kQuad> reader(matrix, column, block);
#pragma unroll
    for (int word = 0; word < kBits; ++word) words[word] = reader.LoadWord(word);
    reader.ReadLines(lines);
  }

  INFINI_OPS_KERNEL_INLINE std::uint32_t Levels(int step, int column) const {
    return LevelsOf(kBits, kAlphabet, step, [&](int word) { return words[word].BitsAt(column); });
  }

  INFINI_OPS_KERNEL_INLINE void NextHalf() {
#pragma unroll
    for (int log = 1; log <= 3; ++log) {
      const int width = 1 << log;
      const int before = kBits & -(2 * width);
#pragma unroll
      for (int i = 0; i < (kBits & width) / 2; ++i)
        words[before + i] = words[before + i + width / 2];
    }
#pragma unroll
    for (int c = 0; c < kQuad; ++c) {
      if (kBits % 2 == 1) words[kBits - 1].words[c] >>= kHalfSteps;
      lines[0][c] = lines[1][c];
    }
  }

  BlockReader<kQuad>::Words words[kBits];
  BlockReader<kQuad>::Lines lines;
};

/// Float activations against the very weights that `unpack` gives.
template <int kBits, Alphabet kAlphabet>
struct TimesFloats : Matrices {
  static constexpr int kPlanes = kBlockSteps;

  template <class Sums>
  INFINI_OPS_KERNEL_INLINE static void AddBlock(const MatrixView& matrix, std::int64_t column,
                                                int block, Sums& sums) {
    LoadedBlock<kBits, kAlphabet> loaded(matrix, column, block);
#pragma unroll 1
    for (int half = 0; half < 2; ++half, loaded.NextHalf()) {
      float weights[kHalfSteps][kQuad][kStepSize];
#pragma unroll
      for (int at = 0; at < kHalfSteps * kQuad; ++at) {
        const int step = at / kQuad;
        const int c = at % kQuad;
        const std::uint32_t levels = loaded.Levels(step, c);
#pragma unroll
        for (int i = 0; i < kStepSize; ++i) {
          weights[step][c][i] = WeightOf(kAlphabet, levels, i, loaded.lines[0][c]);
        }
      }
      sums.Add(half * kHalfSteps, weights);
    }
  }
};

/// Integer dot products over half a block. Zeros and offsets come in through the activations' sum.
template <int kBits, Alphabet kAlphabet>
struct TimesInt8 : Matrices {
  static constexpr int kPlanes = Staged::kInt8Planes;

  template <class Sums>
  INFINI_OPS_KERNEL_INLINE static void AddBlock(const MatrixView& matrix, std::int64_t column,
                                                int block, Sums& sums) {
    LoadedBlock<kBits, kAlphabet> loaded(matrix, column, block);
#pragma unroll 1
    for (int half = 0; half < 2; ++half, loaded.NextHalf()) {
      std::uint32_t levels[kQuad][kHalfSteps];
#pragma unroll
      for (int i = 0; i < kQuad * kHalfSteps; ++i) {
        levels[i % kQuad][i / kQuad] = loaded.Levels(i / kQuad, i % kQuad);
      }
      sums.ForEachRow([&](StagedRow row, float (&own)[kQuad]) {
        const Pack<float> values = row[half];
        const Pack<float> summary = row[kPlanes - 1];
        const float total = half == 0 ? summary[kSumOfFirstHalf] : summary[kSumOfSecondHalf];
#pragma unroll
        for (int c = 0; c < kQuad; ++c) {
          int dot = kCarrierBits;
#pragma unroll
          for (int i = 0; i < kHalfSteps; ++i) dot = DotOfBytes(levels[c][i], values.words[i], dot);
          const Line& line = loaded.lines[0][c];
          const float centred = fmaf(-line.zero, total, BitsAs<float>(dot) - kCarrier);
          own[c] = fmaf(summary[kScale], fmaf(line.scale, centred, line.offset * total), own[c]);
        }
      });
    }
  }
};

/// Calls `launch` with the `Weights` of the matrices' codes, which are not FP8.
template <template <int, Alphabet> class Weights, int kBits = 2, class Launcher>
void VisitCodes(const Matrices& matrices, const Launcher& launch) {
  const QuantisedLayout& layout = matrices.one.layout;
  if constexpr (kBits < 8) {
    if (layout.bits != kBits) return VisitCodes<Weights, kBits + 1>(matrices, launch);
  }
  if constexpr (kBits == 4) {
    if (layout.alphabet == Alphabet::kNonLinear)
      return launch(Weights<4, Alphabet::kNonLinear>{matrices});
    if (layout.alphabet == Alphabet::kFloat4)
      return launch(Weights<4, Alphabet::kFloat4>{matrices});
  }
  launch(Weights<kBits, Alphabet::kIntegers>{matrices});
}

}  // namespace

void MultiplyFewRows(const RowSource& source, const Tiles& tiles, const Matrices& matrices,
                     Activations activations, const Epilogue& epilogue,
                     accelerator::Workspace& workspace) {
  const accelerator::Workspace::Scope scope(workspace);
  const bool is_int8 = activations == Activations::kInt8;
  const Staged staged(tiles, is_int8 ? Staged::kInt8Planes : kBlockSteps, matrices.most_blocks,
                      DataType::kFloat32, workspace);
  Stage(source, tiles, matrices, is_int8 ? Staging::kInt8 : Staging::kFloats, staged,
        workspace.stream());
  const auto launch = [&](const auto& weights) {
    LaunchFewRows(weights, staged, tiles, epilogue, workspace.stream());
  };
  if (matrices.one.layout.alphabet == Alphabet::kFloat8) {
    launch(TimesFloats<8, Alphabet::kFloat8>{matrices});
  } else if (is_int8) {
    VisitCodes<TimesInt8>(matrices, launch);
  } else {
    VisitCodes<TimesFloats>(matrices, launch);
  }
}

}  // namespace infini::ops::cuda
