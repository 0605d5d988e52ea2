#include "backends/ascend/staging.h"

#include <aclnnop/aclnn_copy.h>
#include <aclnnop/aclnn_flip.h>

#include <array>
#include <cstdint>

#include "backends/ascend/launch.h"
#include "core/dtypes.h"

namespace infini::ops {
namespace ascend {
namespace {

/// As integers, which `aclnnFlip` takes on every part, unlike bfloat16.
Tensor BitsOf(const Tensor& tensor) {
  return {tensor.data(), tensor.shape(), UnsignedLike(tensor.dtype()), tensor.device(),
          tensor.strides()};
}

/// Reads `from` forwards, and flips the dimensions in which it runs backwards.
void CopyByFlipping(const Tensor& from, const Tensor& to, Workspace& workspace) {
  Dims<std::int64_t> flipped;
  Tensor::Strides strides = from.strides();
  Tensor::Stride start = 0;
  for (Tensor::Index axis = 0; axis < std::ssize(strides); ++axis) {
    if (strides[axis] >= 0) continue;
    flipped.push_back(axis);
    start += strides[axis] * (Extent(from, axis) - 1);
    strides[axis] = -strides[axis];
  }
  INFINI_OPS_LAUNCH(aclnnFlip, workspace, BitsOf(from.View(from.shape(), strides, start)),
                    AclIntArray(flipped), BitsOf(to));
}

}  // namespace
}  // namespace ascend

void accelerator::Copy(const Tensor& from, const Tensor& to, Workspace& workspace) {
  Tensor source = from;
  Tensor target = to;
  MergeDimensions({&target, &source});  // Now the target runs forwards.
  // A flip can't convert as well.
  if (from.dtype() != to.dtype())
    source = Readable(source, from.dtype(), ascend::kAclnn, workspace);

  const auto copy = [&](const Tensor& read, const Tensor& written) {
    if (!ascend::RunsForwards(read)) return ascend::CopyByFlipping(read, written, workspace);
    INFINI_OPS_LAUNCH(aclnnInplaceCopy, workspace, written, read);
  };
  ForEachSlice(ascend::kMaxElementwiseRank, std::array{source, target}, copy);
}

}  // namespace infini::ops
