#ifndef INFINI_OPS_BACKENDS_ATEN_INDEXING_H_
#define INFINI_OPS_BACKENDS_ATEN_INDEXING_H_

// Reads and writes at indices that nobody has checked. PyTorch would assert on the device at a bad
// one, and to find it on the host, or to select by a mask, would wait for the stream.

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

namespace infini::ops::aten {

/// int64 tensors that broadcast together, one for each of the first axes of what they index.
using Places = std::vector<at::Tensor>;

/// 0 to `count - 1`, as int64 on the device of `neighbour`.
at::Tensor CountTo(std::int64_t count, const at::Tensor& neighbour);

/// Which of the places exist in `tensor`. A negative index does not count from the end.
at::Tensor AreInside(const at::Tensor& tensor, const Places& places);

/// The others.
at::Tensor AreOutside(const at::Tensor& tensor, const Places& places);

/// A copy of `source[places]`, with zeros for the places that don't exist.
at::Tensor Take(const at::Tensor& source, const Places& places);

/// `target[places] = values`, rounded, but for the places that don't exist.
void Put(const at::Tensor& target, const Places& places, const at::Tensor& values);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_INDEXING_H_
