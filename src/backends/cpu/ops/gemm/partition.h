#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PARTITION_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PARTITION_H_

#include <cstdint>

namespace infini::ops::cpu {

struct BlockSize {
  std::int64_t rows;
  std::int64_t columns;
};

/// The blocks in which threads share `batches` outputs of size `whole`: multiples of `unit`, at
/// most `largest`, such that the busiest thread ends soonest. They take all of k, so that the
/// order of every sum, and with it every bit, is the same for any number of threads.
BlockSize PartitionOutput(std::int64_t batches, BlockSize whole, BlockSize unit, BlockSize largest,
                          int threads);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_PARTITION_H_
