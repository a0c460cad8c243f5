// The kernel library's operations on arrays, with a cache of their plans.
#include <algorithm>
#include <unordered_map>

#include <tenon/kernels/plan.hpp>

#include "python/native/array.hpp"
#include "python/native/device.hpp"
#include "python/native/stream.hpp"
#include "python/native/waiting.hpp"

namespace tenon::python {
namespace {

constexpr std::size_t most_plans = 4096;
constexpr u64 greatest_useful_alignment = 16;

Value to_attribute(std::string_view operation, std::string_view name, nb::handle given) {
  if (given.is_none()) return {};
  if (nb::isinstance<nb::bool_>(given)) return nb::cast<bool>(given);
  if (nb::isinstance<nb::str>(given)) return nb::cast<std::string>(given);
  if (i64 integer = 0; PyIndex_Check(given.ptr()) && nb::try_cast(given, integer)) return integer;
  if (std::vector<i64> integers; nb::try_cast(given, integers)) return integers;
  if (f64 real = 0; !Array::of(given) && nb::try_cast(given, real)) return real;
  refuse_type(std::string{operation} + ": '" + std::string{name} + "'",
              "a number, a bool, text or a list of integers", given);
}

/// Bytes that are equal for two calls only if one plan serves both.
class Key {
 public:
  Key() { bytes_.reserve(512); }

  const std::string& bytes() const { return bytes_; }

  void add_number(u64 number) { bytes_.append(reinterpret_cast<const char*>(&number), 8); }

  template <typename List>
  void add_list(const List& list) {
    add_number(list.size());
    bytes_.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof list[0]);
  }

  void add_arrays(const std::vector<const Array*>& arrays) {
    add_number(arrays.size());
    for (const Array* array : arrays) {
      add_number(array ? array->tensor.dtype : TN_DTYPE_OPAQUE);
      if (!array) continue;
      add_number(std::countr_zero(array->address() | greatest_useful_alignment));
      add_list(array->tensor.extents);
      add_list(array->tensor.strides);
    }
  }

  void add_attribute(const Attribute& attribute) {
    add_list(attribute.name);
    const auto [name, kind, count, value] = attribute.value.named(nullptr);
    add_number(kind);
    if (kind == TN_ATTRIBUTE_TEXT) return add_list(std::string_view{value.text});
    if (kind == TN_ATTRIBUTE_INTEGERS) return add_list(std::span{value.integers, count});
    add_number(kind == TN_ATTRIBUTE_REAL ? std::bit_cast<u64>(value.real) : value.integer);
  }

 private:
  std::string bytes_;
};

/// A call as Python made it.
struct Request {
  std::string_view operation;
  Device device;
  std::vector<const Array*> inputs;  ///< Null where one is left out.
  std::vector<const Array*> out;     ///< For each result, or empty to allocate them.
  std::vector<Attribute> attributes;
  /// Whether each output after the first is a result. If empty, all are that the inputs give.
  std::vector<u8> extras;

  Key key() const {
    Key key;
    key.add_list(operation);
    key.add_number(reinterpret_cast<std::uintptr_t>(device.get()));
    key.add_arrays(inputs);
    key.add_arrays(out);
    key.add_list(extras);
    for (const Attribute& attribute : attributes) key.add_attribute(attribute);
    return key;
  }

  [[noreturn]] void fail(const std::string& reason) const {
    refuse(std::string{operation} + ": " + reason);
  }
};

struct Prepared {
  Plan plan;
  std::vector<TensorView> outputs;  ///< Without buffers; opaque where one is no result.
  bool gives_tuple;
};

bool is_result(const TensorView& output) { return output.dtype != TN_DTYPE_OPAQUE; }

Prepared prepare(const Request& request) {
  Call call{.operation = std::string{request.operation}, .attributes = request.attributes};
  const tn_operation_info* info = nullptr;
  check(tn_operation_find(call.operation.c_str(), &info));
  for (const Array* input : request.inputs) {
    call.inputs.push_back(input ? input->tensor : TensorView{});
  }
  std::vector<TensorView> outputs = infer(call);
  for (std::size_t index = 1; index <= request.extras.size(); ++index) {
    if (!request.extras[index - 1]) {
      outputs.at(index) = {};
    } else if (!is_result(outputs.at(index))) {
      request.fail(std::string{"these inputs give no '"} + info->outputs[index]->name + "'");
    }
  }
  const std::size_t results = std::ranges::count_if(outputs, is_result);
  call.outputs = outputs;
  if (!request.out.empty()) {
    if (request.out.size() != results) {
      request.fail("'out' must have " + std::to_string(results) + " arrays, and has " +
                   std::to_string(request.out.size()));
    }
    auto given = request.out.begin();
    for (TensorView& output : call.outputs) {
      if (is_result(output)) output = (*given++)->tensor;
    }
  }
  const bool has_several = info->output_count > 1 || info->outputs[0]->arity == TN_ARITY_MANY;
  return {Plan{request.device, call}, std::move(outputs),
          request.extras.empty() ? has_several : results > 1};
}

std::shared_ptr<const Prepared> find_or_prepare(const Request& request) {
  static auto& plans = *new std::unordered_map<std::string, std::shared_ptr<const Prepared>>;
  const Key key = request.key();
  if (const auto found = plans.find(key.bytes()); found != plans.end()) return found->second;
  auto prepared = without_gil([&] { return std::make_shared<const Prepared>(prepare(request)); });
  // Kernels stay loaded, so a plan that is still wanted is soon made again.
  if (plans.size() >= most_plans) plans.clear();
  plans.emplace(key.bytes(), prepared);
  return prepared;
}

/// Returns the results that it allocated.
std::vector<Array> queue(const Request& request, const Prepared& prepared, const Stream& stream) {
  std::vector<tn_buffer> buffers;
  buffers.reserve(request.inputs.size() + prepared.outputs.size());
  for (const Array* input : request.inputs) {
    buffers.push_back(input ? input->tensor.buffer.get() : nullptr);
  }
  std::vector<Array> made;
  auto given = request.out.begin();
  for (const TensorView& output : prepared.outputs) {
    if (!is_result(output)) {
      buffers.push_back(nullptr);
    } else if (request.out.empty()) {
      made.push_back(Array::allocate(stream, output.dtype, output.extents));
      buffers.push_back(made.back().tensor.buffer.get());
    } else {
      buffers.push_back((*given++)->tensor.buffer.get());
    }
  }
  prepared.plan.run_with(stream, buffers);
  return made;
}

nb::tuple as_tuple(nb::handle out) {
  if (out.is_none()) return {};
  const bool is_several = nb::isinstance<nb::tuple>(out) || nb::isinstance<nb::list>(out);
  return is_several ? nb::tuple{out} : nb::make_tuple(out);
}

nb::object run(std::string_view operation, const nb::tuple& inputs, const nb::dict& attributes,
               nb::handle out, std::vector<u8> extras, nb::handle device) {
  const auto is_ready = [](nb::handle input) { return input.is_none() || Array::of(input); };
  if (!std::all_of(inputs.begin(), inputs.end(), is_ready)) {
    return nb::module_::import_("tenon._creation")
        .attr("run_with_numbers")(operation, inputs, attributes, out, extras, device);
  }
  Request request{.operation = operation, .extras = std::move(extras)};
  request.inputs.reserve(inputs.size());
  for (const nb::handle input : inputs) request.inputs.push_back(Array::of(input));
  const nb::tuple outs = as_tuple(out);
  for (const nb::handle each : outs) {
    const Array* array = request.out.emplace_back(Array::of(each));
    if (!array) refuse_type(std::string{operation} + ": 'out'", "a tenon.Array", each);
    if (array->is_read_only) request.fail("'out' is read-only");
  }
  request.attributes.reserve(attributes.size());
  for (const auto [key, value] : attributes) {
    const auto name = nb::cast<std::string_view>(key);
    request.attributes.push_back({std::string{name}, to_attribute(operation, name, value)});
  }

  if (!device.is_none()) request.device = to_device(device);
  for (const auto* arrays : {&request.inputs, &request.out}) {
    for (const Array* array : *arrays) {
      if (array && !request.device) request.device = array->device();
    }
  }
  if (!request.device) request.device = to_device(nb::none());
  OpenStream& open = OpenStream::current(request.device);
  for (const auto* arrays : {&request.inputs, &request.out}) {
    for (const Array* array : *arrays) {
      if (array) open.note_use(array->loan);
    }
  }

  const auto prepared = find_or_prepare(request);
  std::vector<Array> made = without_gil([&] { return queue(request, *prepared, open.stream); });
  if (!request.out.empty()) return prepared->gives_tuple ? nb::object{outs} : nb::object{outs[0]};
  if (!prepared->gives_tuple) return std::move(made[0]).to_python();
  nb::list results;
  for (Array& array : made) results.append(std::move(array).to_python());
  return nb::tuple{results};
}

}  // namespace

void bind_operations(nb::module_& module) {
  module.def("run", run, "operation"_a, "inputs"_a, "attributes"_a, "out"_a.none(),
             "extras"_a = nb::tuple{}, "device"_a = nb::none());
}

}  // namespace tenon::python
