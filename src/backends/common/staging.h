#ifndef INFINI_OPS_BACKENDS_COMMON_STAGING_H_
#define INFINI_OPS_BACKENDS_COMMON_STAGING_H_

// Layouts that a vendor's library can't take go through contiguous copies in the workspace.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "backends/common/workspace.h"
#include "infini/ops/tensor.h"

namespace infini::ops::accelerator {

/// The view without its repeats: every dimension of stride 0 gets size 1.
Tensor WithoutRepeats(const Tensor& tensor);

/// What a vendor's call asks of an input.
struct Reader {
  bool (*takes)(const Tensor& tensor);
  /// In how many of the last dimensions it can't have a stride of 0.
  std::size_t dense_rank = 0;
};

/// The tensor itself if it has `dtype` and the reader takes it. Otherwise a contiguous copy in that
/// dtype, whose repeats stay repeats where the reader lets them.
Tensor Readable(const Tensor& tensor, DataType dtype, const Reader& reader, Workspace& workspace);

/// The last two dimensions as BLAS sees them: lines of adjacent elements, `pitch` apart.
struct MatrixLayout {
  bool lines_are_columns;
  std::int64_t pitch;
};

/// Empty if they are not such lines, in ascending order and apart. Rows are preferred.
std::optional<MatrixLayout> MatrixLayoutOf(const Tensor& tensor);

}  // namespace infini::ops::accelerator

#endif  // INFINI_OPS_BACKENDS_COMMON_STAGING_H_
