#pragma once

#include <memory>

#include <tenon/kernels/call.hpp>

#include "python/native/loan.hpp"

namespace tenon::python {

const char* name_of(tn_dtype dtype);
tn_dtype dtype_named(std::string_view name);
i64 bytes_of(tn_dtype dtype);

/// The elements from the lowest to the highest of a strided layout.
struct Reach {
  Reach(const std::vector<i64>& extents, const std::vector<i64>& strides);

  i64 before = 0;  ///< How many lie below element (0, 0, ...).
  i64 count = 0;
};

/// The base of Python's Array. It never changes, so it can be read without the GIL.
struct Array {
  /// Dense, and valid from this point in `stream` on.
  static Array allocate(const Stream& stream, tn_dtype dtype, const std::vector<i64>& extents);
  /// The array that `object` is, or null.
  static const Array* of(nb::handle object);

  /// As an instance of Python's subclass.
  nb::object to_python() &&;

  Device device() const { return tensor.buffer.device(); }
  /// Of element (0, 0, ...).
  u64 address() const { return tensor.buffer.address() + tensor.offset * bytes_of(tensor.dtype); }

  /// Its buffer is just the array's reach, so that equal slices share a plan wherever they start.
  TensorView tensor;
  std::shared_ptr<Loan> loan;
  bool is_read_only = false;
  std::shared_ptr<const void> mark = nullptr;  ///< See `OpenStream`.
};

}  // namespace tenon::python
