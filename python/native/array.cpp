#include "python/native/array.hpp"

#include <algorithm>

#include "python/native/device.hpp"
#include "python/native/stream.hpp"
#include "python/native/waiting.hpp"

namespace tenon::python {
namespace {

struct ElementType {
  tn_dtype dtype;
  const char* name;
  i64 bytes;
};

#define TN_ROW(enumerator, name, value, bytes) \
  {TN_DTYPE_##enumerator, (value) == TN_DTYPE_BOOL ? "bool" : #name, bytes},
constexpr ElementType element_types[] = {{TN_DTYPE_OPAQUE, "opaque", 1}, TN_DTYPES(TN_ROW)};
#undef TN_ROW

const ElementType& describe(tn_dtype dtype) {
  return *std::ranges::find(element_types, dtype, &ElementType::dtype);
}

nb::handle array_class;

i64 multiply_add(i64 left, i64 right, i64 addend = 0) {
  i64 result = 0;
  if (__builtin_mul_overflow(left, right, &result) ||
      __builtin_add_overflow(result, addend, &result)) {
    refuse("the array has more bytes than 64 bits can count");
  }
  return result;
}

void check_extents(const std::vector<i64>& extents) {
  for (const i64 extent : extents) {
    if (extent < 0) refuse("an array cannot have an extent of " + std::to_string(extent));
  }
}

nb::tuple to_tuple(const std::vector<i64>& values) { return nb::tuple{nb::cast(values)}; }

/// `offset` counts from the array's own first element, and the view must stay in its reach.
nb::object as_strided(const Array& self, std::vector<i64> extents, std::vector<i64> strides,
                      i64 offset) {
  const Reach reach{extents, strides};
  const TensorView& whole = self.tensor;
  const i64 lowest = reach.count == 0 ? 0 : multiply_add(offset, 1, whole.offset - reach.before);
  if (lowest < 0) refuse("the view starts before the array");
  const i64 bytes = bytes_of(whole.dtype);
  const Buffer<> part =
      whole.buffer.view(multiply_add(lowest, bytes), multiply_add(reach.count, bytes));
  return Array{{part, whole.dtype, std::move(extents), std::move(strides), reach.before},
               self.loan,
               self.is_read_only}
      .to_python();
}

const Stream& stream_for_writing(const Array& array) {
  if (array.is_read_only) refuse("the array is read-only");
  OpenStream& open = OpenStream::current(array.device());
  open.note_use(array.loan);
  return open.stream;
}

void upload(const Array& self, const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& from) {
  const Stream& stream = stream_for_writing(self);
  without_gil([&] {
    stream.upload(self.tensor.buffer, {static_cast<const std::byte*>(from.data()), from.nbytes()});
  });
}

void download(const Array& self, const nb::ndarray<nb::c_contig, nb::device::cpu>& to) {
  const Stream& stream = OpenStream::current(self.device()).stream;
  wait([&] {
    stream.download({static_cast<std::byte*>(to.data()), to.nbytes()}, self.tensor.buffer);
  });
}

void copy_bytes(const Array& self, const Array& from) {
  const Stream& stream = stream_for_writing(self);
  OpenStream& source = OpenStream::current(from.device());
  source.note_use(from.loan);
  if (source.stream == stream) {
    return without_gil([&] { stream.copy(self.tensor.buffer, from.tensor.buffer); });
  }
  wait([&] {
    source.stream.synchronize();
    stream.copy(self.tensor.buffer, from.tensor.buffer);
    stream.synchronize();
  });
}

}  // namespace

const char* name_of(tn_dtype dtype) { return describe(dtype).name; }

i64 bytes_of(tn_dtype dtype) { return describe(dtype).bytes; }

tn_dtype dtype_named(std::string_view name) {
  for (const ElementType& type : element_types) {
    if (name == type.name) return type.dtype;
  }
  refuse("there is no element type '" + std::string{name} + "'");
}

Reach::Reach(const std::vector<i64>& extents, const std::vector<i64>& strides) {
  if (extents.size() != strides.size()) refuse("a view needs one stride for each axis");
  check_extents(extents);
  if (std::ranges::count(extents, 0) > 0) return;
  count = 1;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const bool descends = strides[axis] < 0;
    const i64 distance =
        multiply_add(descends ? 1 - extents[axis] : extents[axis] - 1, strides[axis]);
    count = multiply_add(distance, 1, count);
    if (descends) before += distance;
  }
}

Array Array::allocate(const Stream& stream, tn_dtype dtype, const std::vector<i64>& extents) {
  check_extents(extents);
  std::vector<i64> strides(extents.size());
  i64 count = 1;
  for (std::size_t axis = extents.size(); axis > 0; --axis) {
    strides[axis - 1] = count;
    count = multiply_add(count, extents[axis - 1]);
  }
  const Buffer<> buffer = stream.allocate(multiply_add(count, bytes_of(dtype)));
  return {{buffer, dtype, extents, std::move(strides)}};
}

const Array* Array::of(nb::handle object) {
  const bool is_array = object.type().is(array_class) && nb::inst_ready(object);
  return is_array ? nb::inst_ptr<Array>(object) : nullptr;
}

nb::object Array::to_python() && {
  if (const OpenStream* recorder = OpenStream::recorder()) mark = recorder->mark;
  nb::object object = nb::inst_alloc(array_class);
  new (nb::inst_ptr<Array>(object)) Array{std::move(*this)};
  nb::inst_mark_ready(object);
  return object;
}

void bind_arrays(nb::module_& module) {
  nb::class_<Array>(module, "ArrayBase")
      .def_prop_ro("device", &Array::device)
      .def_prop_ro("shape", [](const Array& self) { return to_tuple(self.tensor.extents); })
      .def_prop_ro("strides", [](const Array& self) { return to_tuple(self.tensor.strides); })
      .def_ro("_is_read_only", &Array::is_read_only)
      .def_prop_ro("_dtype", [](const Array& self) { return name_of(self.tensor.dtype); })
      .def_prop_ro("_reach",
                   [](const Array& self) {
                     return nb::make_tuple(self.tensor.offset * bytes_of(self.tensor.dtype),
                                           self.tensor.buffer.size());
                   })
      .def("data_ptr", &Array::address, "The address of the first element on the device.")
      .def("as_strided", as_strided, "shape"_a, "strides"_a, "offset"_a = 0,
           "A view within this array. Strides and the offset count elements.")
      .def("_upload", upload)
      .def("_download", download)
      .def("_copy_bytes", copy_bytes);
  module.def("set_array_class", [](const nb::type_object& type) { array_class = type.inc_ref(); });
  module.def(
      "allocate",
      [](const std::vector<i64>& shape, std::string_view dtype, nb::handle device) {
        const Stream& stream = OpenStream::current(to_device(device)).stream;
        return without_gil([&] { return Array::allocate(stream, dtype_named(dtype), shape); })
            .to_python();
      },
      "shape"_a, "dtype"_a, "device"_a.none());
}

}  // namespace tenon::python
