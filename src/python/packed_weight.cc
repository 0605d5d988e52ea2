#include "python/packed_weight.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <new>
#include <optional>
#include <string>
#include <vector>

#include "core/errors.h"
#include "python/call.h"
#include "python/gil.h"

namespace infini::ops::python {
namespace {

constexpr const char* kDoc =
    R"(A copy of a matrix, in the layout that its device multiplies fastest.

Pass it as gemm's b or, with trans_b, as linear's or embedding's weight. Later changes to the
matrix don't affect it. It is immutable, so copies of it share its memory.

With a format ("q8_0", "q4_0", "q4_k" or "q6_k") the matrix is quantised. Operators then use the
activations as they are or, with activations="int8", round them to 8 bits, which is faster.

It lives on the same device as the matrix. A stack of matrices, such as the experts of fused_moe,
has one more dimension in front.)";

PyTypeObject* packed_type = nullptr;

/// Reads the arguments of one function, and holds what their views depend on.
class Reader {
 public:
  explicit Reader(const char* function) : function_(function) {}

  template <class T>
  T Read(const char* name, nb::handle object) {
    T value{};
    Concerning(function_, [&] { Concerning(name, [&] { call.Read(object, value); }); });
    return value;
  }

  Activations ReadActivations(nb::handle object) {
    const auto name = Read<std::string>("activations", object);
    if (name != "float" && name != "int8") {
      RefuseValue(function_, ": activations is '", name, "'; expected 'float' or 'int8'");
    }
    return name == "int8" ? Activations::kInt8 : Activations::kFloat;
  }

  Call call;

 private:
  const char* function_;
};

void Construct(PackedWeight* self, nb::handle b, nb::handle trans_b, nb::handle format,
               nb::handle activations) {
  Reader reader("PackedWeight");
  const auto matrix = reader.Read<Tensor>("b", b);
  const auto transposed = reader.Read<bool>("trans_b", trans_b);
  const auto name = reader.Read<std::optional<std::string>>("format", format);
  const Activations mode = reader.ReadActivations(activations);
  if (!name && mode == Activations::kInt8) {
    RefuseValue("PackedWeight: activations is 'int8', which needs a format such as 'q8_0'");
  }
  const WithoutGil release;
  new (self) PackedWeight(name ? PackedWeight(matrix, transposed, *name, mode)
                               : PackedWeight(matrix, transposed));
}

PackedWeight FromGguf(nb::handle data, nb::handle format, nb::handle activations) {
  Reader reader("from_gguf");
  const auto bytes = reader.Read<Tensor>("data", data);
  const auto name = reader.Read<std::string>("format", format);
  const Activations mode = reader.ReadActivations(activations);
  const WithoutGil release;
  return PackedWeight::FromGguf(bytes, name, mode);
}

PackedWeight FromGroups(nb::handle codes, nb::handle scales, nb::handle zeros, nb::handle bits,
                        nb::handle group_index, nb::handle activations) {
  Reader reader("from_groups");
  const auto matrix = reader.Read<Tensor>("codes", codes);
  const auto factors = reader.Read<Tensor>("scales", scales);
  const auto zero_points = reader.Read<std::optional<Tensor>>("zeros", zeros);
  const auto width = reader.Read<int>("bits", bits);
  const auto groups = reader.Read<std::optional<Tensor>>("group_index", group_index);
  const Activations mode = reader.ReadActivations(activations);
  const WithoutGil release;
  return PackedWeight::FromGroups(matrix, factors, zero_points, width, groups, mode);
}

PackedWeight FromFp8(nb::handle codes, nb::handle scales, nb::handle block) {
  Reader reader("from_fp8");
  const auto matrix = reader.Read<Tensor>("codes", codes);
  const auto factors = reader.Read<Tensor>("scales", scales);
  const auto sizes = reader.Read<std::vector<std::int64_t>>("block", block);
  if (sizes.size() != 2) RefuseValue("from_fp8: block is [", Join(sizes), "]; expected two sizes");
  const WithoutGil release;
  return PackedWeight::FromFp8(matrix, factors, {sizes[0], sizes[1]});
}

void Unpack(const PackedWeight& self, nb::handle out) {
  Reader reader("unpack");
  const auto values = reader.Read<Tensor>("out", out);
  {
    const WithoutGil release;
    self.Unpack(values, reader.call.handle());
  }
  reader.call.NoteWrite(out);
}

nb::tuple ShapeOf(const PackedWeight& weight) {
  nb::list sizes;
  for (const Tensor::Size size : weight.shape()) sizes.append(size);
  return nb::tuple(sizes);
}

std::optional<std::string_view> FormatNameOf(const PackedWeight& weight) {
  return weight.format().empty() ? std::nullopt : std::optional(weight.format());
}

std::string_view ActivationsOf(const PackedWeight& weight) {
  return weight.activations() == Activations::kInt8 ? "int8" : "float";
}

nb::str ReprOf(const PackedWeight& weight) {
  if (weight.format().empty()) {
    return nb::str("PackedWeight(shape={}, dtype={!r}, trans_b={})")
        .format(ShapeOf(weight), kDataTypeToDesc.at(weight.dtype()), weight.trans_b());
  }
  return nb::str("PackedWeight(shape={}, format={!r}, activations={!r}, trans_b={})")
      .format(ShapeOf(weight), weight.format(), ActivationsOf(weight), weight.trans_b());
}

void BindQuantisedSources(nb::class_<PackedWeight>& type) {
  const auto activations = nb::arg("activations").none() = "float";
  type.def_static("from_gguf", FromGguf, nb::arg("data").none(), nb::arg("format").none(),
                  activations,
                  nb::sig("def from_gguf(data: Tensor, format: str, activations: str = 'float') "
                          "-> PackedWeight"),
                  "From uint8 [N, bytes]: rows of blocks of a type such as 'q4_k'.")
      .def_static(
          "from_groups", FromGroups, nb::arg("codes").none(), nb::arg("scales").none(),
          nb::arg("zeros") = nb::none(), nb::arg("bits").none() = 4,
          nb::arg("group_index") = nb::none(), activations,
          nb::sig("def from_groups(codes: Tensor, scales: Tensor, zeros: Tensor | None = "
                  "None, bits: int = 4, group_index: Tensor | None = None, activations: "
                  "str = 'float') -> PackedWeight"),
          "(codes - zeros) * scales, with uint8 [N, K] codes and [N, G] scales and zeros.\n\n"
          "Without zeros they are 2**(bits - 1). Without a [K] group_index, groups are runs "
          "of K / G.")
      .def_static("from_fp8", FromFp8, nb::arg("codes").none(), nb::arg("scales").none(),
                  nb::arg("block").none() = nb::make_tuple(128, 128),
                  nb::sig("def from_fp8(codes: Tensor, scales: Tensor, block: "
                          "collections.abc.Sequence[int] = (128, 128)) -> PackedWeight"),
                  "codes * scales, with the bytes of E4M3 values as uint8 [N, K].\n\n"
                  "There is one scale, one for each row, or one for each block.");
}

void RefusePickling(nb::handle /*self*/) {
  RefuseType(
      "a PackedWeight can't be pickled: its layout suits this process alone, so it lives in memory "
      "only; save the matrix, and pack it after loading");
}

}  // namespace

void BindPackedWeight(nb::module_& module) {
  nb::class_<PackedWeight> type(module, "PackedWeight", kDoc, nb::is_final());
  packed_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  BindQuantisedSources(type);
  type.def(
          "__init__", Construct, nb::arg("b").none(), nb::arg("trans_b").none() = false,
          nb::arg("format") = nb::none(), nb::arg("activations").none() = "float",
          nb::sig("def __init__(self, b: Tensor, trans_b: bool = False, format: str | None = None, "
                  "activations: str = 'float') -> None"))
      .def("unpack", Unpack, nb::arg("out").none(),
           nb::sig("def unpack(self, out: Tensor) -> None"),
           "Writes the dequantised matrix to out, which has its shape and any float dtype.")
      .def_prop_ro("format", FormatNameOf, "A GGUF type, 'groups' or 'fp8'; None if not quantised.")
      .def_prop_ro("activations", ActivationsOf)
      .def_prop_ro("shape", ShapeOf, nb::sig("def shape(self) -> tuple[int, ...]"),
                   "The shape of the original matrix.")
      .def_prop_ro(
          "dtype", [](const PackedWeight& self) { return kDataTypeToDesc.at(self.dtype()); },
          "The dtype's name. It is 'float32' for a quantised weight.")
      .def_prop_ro("trans_b", &PackedWeight::trans_b)
      .def_prop_ro("nbytes", &PackedWeight::size_in_bytes)
      .def("__repr__", ReprOf)
      .def(
          "__copy__", [](nb::object self) { return self; },
          nb::sig("def __copy__(self) -> PackedWeight"))
      .def(
          "__deepcopy__", [](nb::object self, nb::handle /*memo*/) { return self; },
          nb::arg().none(), nb::sig("def __deepcopy__(self, memo: object, /) -> PackedWeight"))
      .def("__reduce__", RefusePickling, nb::sig("def __reduce__(self) -> typing.NoReturn"));
}

const PackedWeight* AsPackedWeight(nb::handle object) {
  const bool is_packed = Py_TYPE(object.ptr()) == packed_type && nb::inst_ready(object);
  return is_packed ? nb::inst_ptr<PackedWeight>(object) : nullptr;
}

}  // namespace infini::ops::python
