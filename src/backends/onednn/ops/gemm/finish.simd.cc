#include "backends/cpu/ops/gemm/epilogue.h"
#include "backends/onednn/ops/gemm/gemm.h"

namespace infini::ops::cpu {

template <>
void Run<kIsa>(const onednn::FinishedTile& tile) {
  const Tensor& sums = tile.sums;
  Epilogue<float>(tile.problem, tile.top, tile.left)
      .Write({sums.data_as<float>(), sums.stride(0), Extent(sums, 0), Extent(sums, 1)}, 0, 0);
}

}  // namespace infini::ops::cpu
