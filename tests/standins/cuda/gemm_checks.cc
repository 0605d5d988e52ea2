#include "cuda/gemm_checks.h"

#include <algorithm>
#include <vector>

#include "common/call.h"
#include "common/memory.h"

namespace standin {
namespace {

void RequireValidLayout(const char* name, const Matrices& matrices) {
  Require(matrices.rows >= 0 && matrices.columns >= 0, name, " has a negative size");
  Require(matrices.batch_stride >= 0, name, " has a negative batch stride");
  Require(matrices.leading >= std::max<std::int64_t>(1, matrices.StoredRows()),
          "the leading dimension of ", name, " is ", matrices.leading, ", but it has ",
          matrices.StoredRows(), " stored rows");
}

bool TypesGoTogether(FloatType input, FloatType result, Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::kInt32) {
    return input == FloatType::kInt8 && result == FloatType::kInt32;
  }
  if (arithmetic == Arithmetic::kFloat32 && SizeOf(input) == 2) {
    return result == input || result == FloatType::kFloat32;
  }
  return input == result && result == ScalarType(arithmetic);
}

void RequireOnDevice(const char* name, const Matrices& matrices, std::int64_t batches) {
  if (matrices.rows == 0 || matrices.columns == 0 || batches == 0) return;
  const std::int64_t last = matrices.Offset(batches - 1, matrices.rows - 1, matrices.columns - 1);
  RequireDeviceMemory(name, matrices.data, (last + 1) * SizeOf(matrices.type));
  RequireAligned(name, matrices.data, SizeOf(matrices.type));
}

struct StoredColumn {
  std::uintptr_t begin;
  std::uintptr_t end;
  bool written;
};

void AddColumns(const Matrices& matrices, std::int64_t batches, bool written,
                std::vector<StoredColumn>& columns) {
  if (matrices.StoredRows() == 0) return;
  const std::size_t size = SizeOf(matrices.type);
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    for (std::int64_t column = 0; column < matrices.StoredColumns(); ++column) {
      const std::int64_t offset = batch * matrices.batch_stride + column * matrices.leading;
      const auto begin = reinterpret_cast<std::uintptr_t>(matrices.data) + offset * size;
      columns.push_back({begin, begin + matrices.StoredRows() * size, written});
    }
  }
}

}  // namespace

void RequireValidLayouts(const Gemm& gemm) {
  const auto &a = gemm.a, &b = gemm.b, &c = gemm.c, &d = gemm.d;
  Require(gemm.batches >= 0, "the batch count is negative");
  RequireValidLayout("A", a);
  RequireValidLayout("B", b);
  RequireValidLayout("the result", d);
  if (c.leading != 0) RequireValidLayout("C", c);  // 0 broadcasts it.
  Require(a.columns == b.rows && a.rows == d.rows && b.columns == d.columns,
          "the shapes of A, B and the result don't make a product");
  Require(c.type == d.type && c.rows == d.rows && c.columns == d.columns &&
              c.transposed == d.transposed,
          "C and D differ in type, shape or order");
  Require(a.type == b.type && TypesGoTogether(a.type, d.type, gemm.arithmetic),
          "the compute type does not go with these data types");
}

void RequireOperandsOnDevice(const Gemm& gemm) {
  RequireOnDevice("A", gemm.a, gemm.batches);
  RequireOnDevice("B", gemm.b, gemm.batches);
  RequireOnDevice("the result", gemm.d, gemm.batches);
  if (gemm.reads_c) RequireOnDevice("C", gemm.c, gemm.batches);
  RequireOnDevice("the bias", gemm.bias, gemm.batches);
  RequireValidWorkspace(gemm.workspace);
}

void RequireResultOverlapsNothing(const Gemm& gemm) {
  std::vector<StoredColumn> columns;
  AddColumns(gemm.d, gemm.batches, true, columns);
  for (const Matrices& read : {gemm.a, gemm.b, gemm.bias}) {
    AddColumns(read, gemm.batches, false, columns);
  }
  if (gemm.c.data == gemm.d.data) {
    Require(gemm.c.leading == gemm.d.leading && gemm.c.batch_stride == gemm.d.batch_stride,
            "C is D, but with another layout");
  } else if (gemm.reads_c) {
    AddColumns(gemm.c, gemm.batches, false, columns);
  }

  std::ranges::sort(columns, {}, &StoredColumn::begin);
  std::uintptr_t read_until = 0;
  std::uintptr_t written_until = 0;
  for (const auto& [begin, end, written] : columns) {
    Require(!written || begin >= written_until, "the batches of the result overlap");
    Require(begin >= (written ? read_until : written_until), "the result overlaps an input");
    std::uintptr_t& until = written ? written_until : read_until;
    until = std::max(until, end);
  }
}

void RequireValidWorkspace(Workspace workspace) {
  if (workspace.bytes == 0) return;
  RequireDeviceMemory("the workspace", workspace.data, workspace.bytes);
  RequireAligned("the workspace", workspace.data, 256);
}

void RequireAligned(const char* what, const void* data, std::size_t alignment) {
  Require(reinterpret_cast<std::uintptr_t>(data) % alignment == 0, what, " is not aligned to ",
          alignment, " bytes");
}

}  // namespace standin
