#ifndef INFINI_OPS_OPERATORS_COPY_BLOCKS_H_
#define INFINI_OPS_OPERATORS_COPY_BLOCKS_H_

#include <tuple>
#include <vector>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API CopyBlocks;

template <>
struct Arguments<CopyBlocks> {
  std::vector<Tensor> key_caches;
  std::vector<Tensor> value_caches;
  Tensor block_mapping;

  static constexpr const char* kName = "copy_blocks";
  static constexpr const char* kDoc = R"(Copies pages within each of several paged caches.

Each cache is [blocks, ...], of any dtype and layout, and either list may be empty. block_mapping
is [N, 2]: for each row (source, destination), in order, cache[destination] = cache[source].)";

  static constexpr std::tuple kFields{
      InOut("key_caches", &Arguments::key_caches),
      InOut("value_caches", &Arguments::value_caches),
      Input("block_mapping", &Arguments::block_mapping),
  };

  using Signatures = TypeList<
      Signature<&Arguments::key_caches, &Arguments::value_caches, &Arguments::block_mapping>>;
};

class CopyBlocks : public Operator<CopyBlocks> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_COPY_BLOCKS_H_
