#include <algorithm>
#include <chrono>
#include <cstdio>

#include <tenon/kernels.hpp>

#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/npy.hpp"
#include "cli/numbers.hpp"
#include "cli/operation_listing.hpp"
#include "cli/user_files.hpp"

namespace tenon::cli {
namespace {

/// Text that is not of the declared kind stays text, and the library refuses it by name.
Value parse_value(tn_attribute_kind kind, const std::string& text) {
  const bool numeric = kind == TN_ATTRIBUTE_INTEGER || kind == TN_ATTRIBUTE_REAL;
  if (const auto integer = parse_integer(text); integer && numeric) return *integer;
  if (const auto real = parse_real(text); real && numeric) return *real;
  if (const auto truth = parse_bool(text); truth && kind == TN_ATTRIBUTE_BOOL) return *truth;
  if (const auto list = parse_integers(text); list && kind == TN_ATTRIBUTE_INTEGERS) return *list;
  return text;
}

Attribute parse_setting(const tn_operation_info& operation, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string::npos) {
    fail(TN_ERROR_INVALID_ARGUMENT, "--set takes KEY=VALUE, and not '{}'", setting);
  }
  const std::string name = setting.substr(0, equals);
  tn_attribute_kind kind = TN_ATTRIBUTE_TEXT;
  for (const auto* declared : std::span{operation.attributes, operation.attribute_count}) {
    if (name == declared->name) kind = declared->kind;
  }
  return {name, parse_value(kind, setting.substr(equals + 1))};
}

Call describe_call(const Arguments& arguments, const std::vector<Array>& inputs) {
  Call call{.operation = arguments.value("NAME"), .candidate = arguments.value("--candidate")};
  const tn_operation_info* operation = nullptr;
  check(tn_operation_find(call.operation.c_str(), &operation));
  for (const std::string& setting : arguments.values("--set")) {
    call.attributes.push_back(parse_setting(*operation, setting));
  }
  for (const Array& input : inputs)
    call.inputs.emplace_back(Buffer<>{}, input.dtype, input.extents);
  return call;
}

/// The types that `--dtype` converts outputs back to: those they would have had without it. Where
/// the operation would refuse the files as they are, that is the type of the first.
std::vector<tn_dtype> original_types(const Call& unconverted, std::size_t count) {
  std::vector<tn_dtype> types(
      count, unconverted.inputs.empty() ? TN_DTYPE_F32 : unconverted.inputs.front().dtype);
  try {
    std::ranges::transform(infer(unconverted), types.begin(), &TensorView::dtype);
  } catch (const Error& error) {
    if (error.status() != TN_ERROR_INVALID_ARGUMENT) throw;
  }
  return types;
}

/// Gives each of the call's tensors a buffer, and returns them in a plan's order.
std::vector<tn_buffer> stage(const Stream& stream, Call& call, std::vector<Array> inputs) {
  std::vector<tn_buffer> buffers;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    call.inputs[index].buffer = stream.upload(std::as_bytes(std::span{inputs[index].bytes}));
    buffers.push_back(call.inputs[index].buffer.get());
  }
  for (TensorView& output : call.outputs) {
    output.buffer = stream.allocate(count_bytes(output.dtype, output.extents, "an output"));
    buffers.push_back(output.buffer.get());
  }
  return buffers;
}

/// The median seconds of one run, over batches long enough to hide the wait at their end.
double measure(const Stream& stream, const Plan& plan, std::span<const tn_buffer> buffers) {
  const auto time_batch = [&](int runs) {
    const auto start = std::chrono::steady_clock::now();
    for (int run = 0; run < runs; ++run) plan.run_with(stream, buffers);
    stream.synchronize();
    return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
  };
  int runs = 1;
  while (time_batch(runs) < 0.02) runs *= 2;
  std::array<double, 5> samples;
  for (double& sample : samples) sample = time_batch(runs) / runs;
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

void report_speed(const Stream& stream, const Call& call, const Plan& plan,
                  std::span<const tn_buffer> buffers, bool as_json) {
  const double seconds = measure(stream, plan, buffers);
  double bytes = 0;
  for (tn_buffer buffer : buffers) bytes += static_cast<double>(tn_buffer_size(buffer));
  const double gigaflops = plan.info().arithmetic / seconds / 1e9;
  const double gigabytes = bytes / seconds / 1e9;
  if (as_json) {
    return print_json(Json::Object{{"operation", call.operation},
                                   {"device", stream.device().id()},
                                   {"candidate", plan.candidate()},
                                   {"time_us", seconds * 1e6},
                                   {"gflop_per_s", gigaflops},
                                   {"gb_per_s", gigabytes}});
  }
  std::printf("%s on %s (%s kernel): %.1f us, %.1f GFLOP/s, %.1f GB/s\n", call.operation.c_str(),
              stream.device().id().c_str(), plan.candidate().c_str(), seconds * 1e6, gigaflops,
              gigabytes);
}

/// Every result is in hand before the first file is replaced.
void write_results(const Stream& stream, const std::vector<TensorView>& outputs,
                   const std::vector<tn_dtype>& types, const std::vector<std::string>& paths) {
  std::vector<Array> results;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    const TensorView& output = outputs[index];
    Array array{output.dtype, output.extents, std::string(output.buffer.size(), '\0')};
    stream.download(std::as_writable_bytes(std::span{array.bytes}), output.buffer);
    results.push_back(convert(std::move(array), types[index], paths[index]));
  }
  for (std::size_t index = 0; index < paths.size(); ++index) {
    write_npy(paths[index], std::move(results[index]));
  }
}

void run_operation(const Arguments& arguments) {
  const std::vector<std::string>& paths = arguments.values("-o");
  check_outputs(paths);
  std::vector<Array> inputs;
  for (const std::string& path : arguments.values("IN.npy")) inputs.push_back(read_npy(path));
  const Call unconverted = describe_call(arguments, inputs);
  if (arguments.has("--dtype")) {
    const tn_dtype dtype = parse_element_type(arguments.value("--dtype"));
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      inputs[index] = convert(std::move(inputs[index]), dtype, arguments.values("IN.npy")[index]);
    }
  }
  Call call = describe_call(arguments, inputs);
  call.outputs = infer(call);
  if (paths.size() != call.outputs.size() && !(paths.empty() && arguments.has("--time"))) {
    fail(TN_ERROR_INVALID_ARGUMENT, "{} needs one -o FILE for each output: {}, and not {}",
         call.operation, call.outputs.size(), paths.size());
  }

  // The gate runs in another process, which an exclusive device would refuse once a stream is open.
  const Device device = select_device(arguments.value("--device"));
  const Plan plan{device, call};
  const Stream stream{device};
  const std::vector<tn_buffer> buffers = stage(stream, call, std::move(inputs));
  plan.run_with(stream, buffers);
  stream.synchronize();
  write_results(stream, call.outputs, original_types(unconverted, call.outputs.size()), paths);
  if (arguments.has("--time")) report_speed(stream, call, plan, buffers, arguments.has("--json"));
}

Exit run_or_list(const Arguments& arguments) {
  if (arguments.has("--list")) {
    list_operations(arguments.value("NAME"), arguments.has("--json"));
    return Exit::done;
  }
  if (!arguments.has("NAME")) {
    fail(TN_ERROR_INVALID_ARGUMENT, "name an operation: 'tenon op --list' shows them");
  }
  // A mistyped name is reported before its files are read.
  describe_call(arguments, {});
  run_operation(arguments);
  return Exit::done;
}

}  // namespace

Command op_command() {
  return {
      .name = "op",
      .summary = "Run an operation of the kernel library on .npy files",
      .options =
          {
              {.names = "NAME", .help = "The operation, such as matmul"},
              {.names = "IN.npy", .help = "Its inputs, in order", .repeated = true},
              {"-o,--output", "OUT.npy", "Where to write each output, in order", false, true},
              device_option(),
              {"--dtype", "TYPE", "Convert the inputs to this type first, and the outputs back"},
              {"--set", "KEY=VALUE", "Set an attribute", false, true},
              {"--time", "", "Also run it repeatedly, and print its speed and the chosen kernel"},
              {"--candidate", "NAME", "Use this kernel instead of the best"},
              {"--list", "", "List the operations, or with NAME, describe one"},
              {"--json", "", "Print what --time or --list gives as JSON"},
          },
      .details =
          "The first operation on a device certifies it, which takes a few seconds, and a device "
          "that fails is refused. With --time, -o may be left out.",
      .examples = {"tenon op matmul a.npy b.npy -o c.npy",
                   "tenon op matmul a.npy b.npy -o c.npy --dtype bf16 --device best --time",
                   "tenon op add x.npy bias.npy -o y.npy --set alpha=0.5",
                   "tenon op --list matmul"},
      .run = run_or_list,
  };
}

}  // namespace tenon::cli
