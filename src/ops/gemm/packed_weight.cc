#include "core/checks.h"
#include "core/errors.h"
#include "core/layout.h"
#include "core/pack.h"
#include "core/registry.h"

namespace infini::ops {
namespace {

detail::Pack PackOf(NamedTensor b, bool transposed) {
  RequireFloat(b);
  RequireRank(b, 2);
  RequireAddressable(b);
  RequireMemory(b);
  const Packer packer = Registry::Get().PackerFor(b.tensor.device().type());
  if (!packer) {
    Fail(Error::Kind::kUnsupported, "this build can't pack a weight on ", b.tensor.device());
  }
  if (!transposed) return packer(b.tensor);
  detail::Pack pack = packer(Transposed(b.tensor));
  pack.view = Transposed(pack.view);
  pack.transposed = true;
  return pack;
}

}  // namespace

PackedWeight::PackedWeight(const Tensor& b, bool trans_b)
    : pack_(std::make_shared<detail::Pack>(
          Concerning("PackedWeight", [&] { return PackOf({"b", b}, trans_b); }))) {}

const Tensor::Shape& PackedWeight::shape() const { return pack_->view.shape(); }
DataType PackedWeight::dtype() const { return pack_->view.dtype(); }
const Device& PackedWeight::device() const { return pack_->view.device(); }
bool PackedWeight::trans_b() const { return pack_->transposed; }
std::size_t PackedWeight::size_in_bytes() const { return pack_->bytes; }

Weight::Weight(const PackedWeight& packed)
    : Tensor(packed.pack_->view), pack_(packed.pack_.get()) {}

}  // namespace infini::ops
