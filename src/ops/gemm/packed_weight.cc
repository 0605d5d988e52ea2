#include <algorithm>
#include <cctype>
#include <string>
#include <utility>
#include <vector>

#include "core/checks.h"
#include "core/errors.h"
#include "core/layout.h"
#include "core/pack.h"
#include "core/registry.h"
#include "ops/cast.h"
#include "ops/gemm/product.h"
#include "ops/packing.h"

namespace infini::ops {
namespace {

void RequireReadable(NamedTensor argument) {
  RequireAddressable(argument);
  RequireMemory(argument);
}

void RequireBeside(NamedTensor argument, const Tensor& codes) {
  RequireReadable(argument);
  RequireSameDevice(argument, {"codes", codes});
}

void RequireCodes(NamedTensor codes) {
  RequireReadable(codes);
  RequireDtype(codes, DataType::kUInt8);
  RequireRank(codes, 2);
  // Its order is held as a list, and a row of this length would be 1 GiB already.
  constexpr Tensor::Size kLongestRow = 1U << 30U;
  if (codes.tensor.size(1) > kLongestRow) {
    RefuseValue("codes is ", codes.tensor.shape(), "; expected rows of at most ", kLongestRow);
  }
}

/// The name may be in capitals, as GGUF's own tools give it.
GgufType ParseGgufType(std::string_view given, bool needs_quantiser) {
  std::string name(given);
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  std::vector<std::string_view> known;
  for (const GgufFormat& format : kGgufFormats) {
    if (needs_quantiser && !format.has_quantiser) continue;
    if (format.name == name) return static_cast<GgufType>(&format - kGgufFormats.data());
    known.push_back(format.name);
  }
  RefuseValue("format is '", given, "'; expected one of ", Join(known));
}

PackProblem CheckFloats(const Tensor& b, bool transposed) {
  RequireFloat({"b", b});
  RequireRank({"b", b}, 2);
  RequireReadable({"b", b});
  const Tensor matrix = transposed ? Transposed(b) : b;
  return {FloatSource{matrix}, matrix.shape(), b.device()};
}

PackProblem CheckToQuantise(const Tensor& b, bool transposed, std::string_view name,
                            Activations activations) {
  RequireFloat({"b", b});
  RequireRank({"b", b}, 2);
  RequireReadable({"b", b});
  const GgufType type = ParseGgufType(name, true);
  const GgufFormat& format = FormatOf(type);
  const Tensor weight = transposed ? b : Transposed(b);
  if (weight.size(1) % format.elements != 0) {
    RefuseValue("b is ", b.shape(), ", so K is ", weight.size(1), "; ", format.name,
                " needs a multiple of ", format.elements);
  }
  return {SourceToQuantise{weight, type}, Transposed(weight).shape(), b.device(), format.name,
          activations};
}

PackProblem CheckGguf(const Tensor& data, std::string_view name, Activations activations) {
  RequireReadable({"data", data});
  const GgufType type = ParseGgufType(name, false);
  const GgufFormat& format = FormatOf(type);
  RequireDtype({"data", data}, DataType::kUInt8);
  RequireRank({"data", data}, 2);
  if (data.size(-1) % format.bytes != 0) {
    RefuseValue("data has rows of ", data.size(-1), " bytes; ", format.name,
                " needs a multiple of ", format.bytes);
  }
  std::int64_t k = 0;
  if (__builtin_mul_overflow(data.size(1) / format.bytes, format.elements, &k)) {
    RefuseValue("data has rows of ", data.size(1), " bytes; their length overflows int64");
  }
  const Tensor::Shape shape{static_cast<Tensor::Size>(k), data.size(0)};
  return {GgufSource{data, type}, shape, data.device(), format.name, activations};
}

void CheckGrouping(const Tensor& codes, const Tensor& scales,
                   const std::optional<Tensor>& group_index) {
  const std::int64_t k = Extent(codes, 1);
  const std::int64_t groups = Extent(scales, 1);
  if (k > 0 && (groups == 0 || groups > k || (!group_index && k % groups != 0))) {
    RefuseValue("codes is ", codes.shape(), " and scales is ", scales.shape(),
                "; expected groups that divide K, or a group_index and 1 to K groups");
  }
  if (!group_index) return;
  RequireBeside({"group_index", *group_index}, codes);
  RequireIndices({"group_index", *group_index});
  RequireShape({"group_index", *group_index}, {codes.size(1)});
}

PackProblem CheckGroups(const Tensor& codes, const Tensor& scales,
                        const std::optional<Tensor>& zeros, int bits,
                        const std::optional<Tensor>& group_index, Activations activations) {
  RequireCodes({"codes", codes});
  RequireBeside({"scales", scales}, codes);
  RequireFloat({"scales", scales});
  RequireRank({"scales", scales}, 2);
  RequireShape({"scales", scales}, {codes.size(0), scales.size(1)});
  if (zeros) {
    RequireBeside({"zeros", *zeros}, codes);
    RequireNumber({"zeros", *zeros});
    RequireShape({"zeros", *zeros}, scales.shape());
  }
  if (bits < 2 || bits > 8) RefuseValue("bits is ", bits, "; expected 2 to 8");
  CheckGrouping(codes, scales, group_index);
  return {GroupsSource{codes, scales, zeros, group_index, bits}, Transposed(codes).shape(),
          codes.device(), "groups", activations};
}

PackProblem CheckFloat8(const Tensor& codes, const Tensor& given,
                        std::array<std::int64_t, 2> block) {
  RequireCodes({"codes", codes});
  RequireBeside({"scales", given}, codes);
  RequireFloat({"scales", given});
  if (block[0] < 1 || block[1] < 1) {
    RefuseValue("block is [", Join(block), "]; expected sizes of 1 or more");
  }
  const Tensor scales = given.numel() == 1  ? given.View({1, 1}, {0, 0})
                        : given.ndim() == 1 ? WithUnitAxis(given, -1)
                                            : given;
  RequireRank({"scales", scales}, 2);
  const auto run_along = [&](int axis) {
    const std::int64_t size = Extent(codes, axis);
    const std::int64_t count = Extent(scales, axis);
    if (count == 1) return std::max<std::int64_t>(size, 1);
    if (count == size) return std::int64_t{1};
    if (size == 0 || count != (size - 1) / block[axis] + 1) {
      RefuseValue("codes is ", codes.shape(), " and scales is ", given.shape(),
                  "; expected a scale for all, for each row, or for each block of [", Join(block),
                  "]");
    }
    return block[axis];
  };
  return {Float8Source{codes, scales, run_along(0), run_along(1)}, Transposed(codes).shape(),
          codes.device(), "fp8"};
}

/// Picks one matrix's share of each argument, if the source is a stack.
struct Slicer {
  std::optional<std::int64_t> index;
  Tensor::Size count = 0;

  Tensor operator()(const char* name, const Tensor& tensor) const {
    if (!index) return tensor;
    if (tensor.ndim() == 0 || tensor.size(0) != count) {
      RefuseValue(name, " is ", tensor.shape(), "; expected a first size of ", count);
    }
    RequireAddressable({name, tensor});
    return tensor[*index];
  }
};

/// Packs what `check_one(slicer)` gives for a matrix, or for each of a stack of them.
template <class CheckOne>
detail::Pack PackEach(const char* function, NamedTensor source, bool transposed,
                      const CheckOne& check_one) {
  return Concerning(function, [&] {
    constexpr Tensor::Size kMostMatrices = 1U << 16U;
    const bool is_stack = source.tensor.ndim() == 3;
    const Tensor::Size count = is_stack ? source.tensor.size(0) : 1;
    if (count == 0 || count > kMostMatrices) {
      RefuseValue(source.name, " is ", source.tensor.shape(), "; expected 1 to ", kMostMatrices,
                  " matrices");
    }
    std::vector<PackProblem> stack;
    for (std::int64_t index = 0; std::cmp_less(index, count); ++index) {
      stack.push_back(check_one(is_stack ? Slicer{index, count} : Slicer{}));
    }
    const Device& device = source.tensor.device();
    const Packer packer = Registry::Get().PackerFor(device.type());
    if (!packer) Fail(Error::Kind::kUnsupported, "this build can't pack a weight on ", device);
    detail::Pack pack = packer(stack);
    if (!is_stack) pack.view = pack.view[0];
    if (transposed) pack.view = Transposed(pack.view);
    pack.transposed = transposed;
    pack.format = stack.front().format;
    pack.activations = stack.front().activations;
    return pack;
  });
}

}  // namespace

PackedWeight::PackedWeight(detail::Pack pack)
    : pack_(std::make_shared<detail::Pack>(std::move(pack))) {}

PackedWeight::PackedWeight(const Tensor& b, bool trans_b)
    : PackedWeight(PackEach("PackedWeight", {"b", b}, trans_b, [&](const Slicer& slice) {
        return CheckFloats(slice("b", b), trans_b);
      })) {}

PackedWeight::PackedWeight(const Tensor& b, bool trans_b, std::string_view format,
                           Activations activations)
    : PackedWeight(PackEach("PackedWeight", {"b", b}, trans_b, [&](const Slicer& slice) {
        return CheckToQuantise(slice("b", b), trans_b, format, activations);
      })) {}

PackedWeight PackedWeight::FromGguf(const Tensor& data, std::string_view format,
                                    Activations activations) {
  return PackedWeight(PackEach("from_gguf", {"data", data}, true, [&](const Slicer& slice) {
    return CheckGguf(slice("data", data), format, activations);
  }));
}

PackedWeight PackedWeight::FromGroups(const Tensor& codes, const Tensor& scales,
                                      const std::optional<Tensor>& zeros, int bits,
                                      const std::optional<Tensor>& group_index,
                                      Activations activations) {
  return PackedWeight(PackEach("from_groups", {"codes", codes}, true, [&](const Slicer& slice) {
    const bool index_is_shared = !group_index || group_index->ndim() == 1;
    return CheckGroups(
        slice("codes", codes), slice("scales", scales), zeros ? slice("zeros", *zeros) : zeros,
        bits, index_is_shared ? group_index : slice("group_index", *group_index), activations);
  }));
}

PackedWeight PackedWeight::FromFp8(const Tensor& codes, const Tensor& scales,
                                   std::array<std::int64_t, 2> block) {
  return PackedWeight(PackEach("from_fp8", {"codes", codes}, true, [&](const Slicer& slice) {
    return CheckFloat8(slice("codes", codes),
                       scales.numel() == 1 ? scales : slice("scales", scales), block);
  }));
}

void PackedWeight::Unpack(const Tensor& out, const Handle& handle) const {
  Concerning("unpack", [&] {
    RequireFloat({"out", out});
    RequireShape({"out", out}, shape());
    RequireSameDevice({"out", out}, {"the pack", pack_->view});
    RequireReadable({"out", out});
    RequireWritable({"out", out});
    if (pack_->opaque.empty()) return Cast::Call(handle, Config{}, pack_->view, out);
    if (out.numel() == 0) return;
    const Tensor columns = trans_b() ? out : Transposed(out);
    for (std::int64_t index = 0; index < std::ssize(pack_->opaque); ++index) {
      pack_->opaque[index]->Unpack(out.ndim() == 2 ? columns : columns[index], handle);
    }
  });
}

const Tensor::Shape& PackedWeight::shape() const { return pack_->view.shape(); }
DataType PackedWeight::dtype() const { return pack_->view.dtype(); }
const Device& PackedWeight::device() const { return pack_->view.device(); }
bool PackedWeight::trans_b() const { return pack_->transposed; }
std::string_view PackedWeight::format() const { return pack_->format; }
Activations PackedWeight::activations() const { return pack_->activations; }
std::size_t PackedWeight::size_in_bytes() const { return pack_->bytes; }

Weight::Weight(const PackedWeight& packed)
    : Tensor(packed.pack_->view), pack_(packed.pack_.get()) {}

}  // namespace infini::ops
