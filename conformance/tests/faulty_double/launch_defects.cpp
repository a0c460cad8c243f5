/// \file
/// Defects in the launch table: shapes, arguments, loading, streams and events.
#include <algorithm>
#include <csignal>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "variant.hpp"

namespace tenon::faulty {
namespace {

template <auto Edit>
void edit_launches(Double& it) {
  it.edit_launch = [](Launch& launch) {
    Edit(launch);
    return TN_OK;
  };
}

template <auto Edit>
void edit_shapes(Double& it) {
  it.edit_launch = [](Launch& launch) {
    Edit(launch.shape);
    launch.header().grid = launch.shape.grid;
    launch.header().block = launch.shape.block;
    return TN_OK;
  };
}

/// Has `Load` run in place of loading the kernel of `launch.divergence`.
template <auto Load>
void spoil_one_kernel(Double& it) {
  static const auto load_others = it.launch.load_kernel;
  it.launch.load_kernel = [](auto device, auto* binary, auto* resources, auto* kernel) {
    if (std::string_view{binary->name} == "diverge") return Load();
    return load_others(device, binary, resources, kernel);
  };
}

constexpr Variant launch_variants[] = {
    {"grid_y_and_z_swapped", "launch.indices",
     edit_shapes<[](tn_launch_shape& shape) { std::swap(shape.grid.y, shape.grid.z); }>},
    {"block_z_ignored", "launch.indices",
     edit_shapes<[](tn_launch_shape& shape) { shape.block.z = 1; }>},
    {"block_rounded_to_pairs", "launch.block_sizes", edit_shapes<[](tn_launch_shape& shape) {
       if (shape.block.x != 1) shape.block.x &= ~1U;
     }>},
    {"grid_16_bits", "launch.large_grid",
     edit_shapes<[](tn_launch_shape& shape) { shape.grid.x &= 0xFFFF; }>},
    {"threads_counted_in_32_bits", "launch.past_2_32_threads",
     edit_shapes<[](tn_launch_shape& shape) {
       shape.grid.x = shape.grid.x * shape.block.x / shape.block.x;
     }>},
    {"runs_twice", "launch.single_thread",
     [](Double& it) {
       it.launch.launch = [](auto... arguments) {
         good.launch.launch(arguments...);
         return good.launch.launch(arguments...);
       };
     }},
    {"does_nothing", "launch.single_thread",
     [](Double& it) { it.launch.launch = [](auto...) { return TN_OK; }; }},
    {"argument_256_lost", "arguments.wide_struct", edit_launches<[](Launch& launch) {
       if (260 < launch.arguments.size()) std::fill_n(&launch.arguments[256], 4, std::byte{});
     }>},
    {"last_short_argument_lost", "arguments.tail_padding", edit_launches<[](Launch& launch) {
       if (std::string_view{launch.kernel_name} != "echo_short") return;
       std::fill(launch.arguments.begin() + sizeof(tn_launch_header) + 8, launch.arguments.end(),
                 std::byte{});
     }>},
    {"arguments_over_1_kib_refused", "arguments.largest",
     [](Double& it) {
       it.edit_launch = [](Launch& launch) {
         return launch.arguments.size() > 1024 ? host->fail(TN_ERROR_DRIVER, 1, "invalid value")
                                               : TN_OK;
       };
     }},
    {"one_kernel_refused", "launch.divergence", spoil_one_kernel<[] {
       return host->fail(TN_ERROR_DRIVER, 218, "the driver's compiler failed");
     }>},
    {"one_kernel_crashes_the_driver", "launch.divergence",
     spoil_one_kernel<[] { return std::raise(SIGSEGV), TN_OK; }>},
    {"kernels_cached_by_name", "launch.same_name",
     [](Double& it) {
       static const auto load = it.launch.load_kernel;
       it.launch.unload_kernel = [](auto) {};
       it.launch.load_kernel = [](auto device, auto* binary, auto* resources, auto* kernel) {
         static std::mutex mutex;
         static std::map<std::string, tn_plugin_kernel> first;
         const tn_status status = load(device, binary, resources, kernel);
         const std::scoped_lock lock{mutex};
         *kernel = first.try_emplace(binary->name, *kernel).first->second;
         return status;
       };
     }},
    {"full_queue_drops_launches", "streams.deep_queue",
     [](Double& it) {
       static int queued = 0;
       it.edit_launch = [](Launch& launch) {
         if (++queued > 4096) launch.shape.grid.x = 0;
         return TN_OK;
       };
       it.launch.synchronize_stream = [](auto stream) {
         return queued = 0, good.launch.synchronize_stream(stream);
       };
     }},
    {"synchronize_does_not_wait", "streams.synchronize",
     [](Double& it) {
       static int calls = 0;
       it.edit_launch = [](Launch&) { return calls = 1, TN_OK; };
       it.launch.synchronize_stream = [](auto stream) {
         return calls-- == 1 ? TN_OK : good.launch.synchronize_stream(stream);
       };
     }},
    {"trap_not_reported", "launch.trap",
     [](Double& it) {
       it.launch.synchronize_stream = [](auto stream) {
         return good.launch.synchronize_stream(stream), TN_OK;
       };
     }},
    {"event_always_done", "events.query",
     [](Double& it) { it.launch.query_event = [](auto, auto* done) { return *done = 1, TN_OK; }; }},
    {"event_synchronize_does_not_wait", "events.synchronize",
     [](Double& it) { it.launch.synchronize_event = [](auto) { return TN_OK; }; }},
    {"event_fires_early", "events.wait",
     [](Double& it) {
       it.launch.record_event = [](auto, auto event) {
         return good.launch.record_event(stray_stream(), event);
       };
     }},
    {"event_wait_does_nothing", "events.wait",
     [](Double& it) { it.launch.wait_event = [](auto...) { return TN_OK; }; }},
    {"event_records_once", "events.record_again",
     [](Double& it) {
       static std::set<tn_plugin_event> recorded;
       it.launch.record_event = [](auto stream, auto event) {
         return recorded.insert(event).second ? good.launch.record_event(stream, event) : TN_OK;
       };
       it.launch.destroy_event = [](auto event) {
         recorded.erase(event);
         good.launch.destroy_event(event);
       };
     }},
    {"time_in_milliseconds", "events.timing",
     [](Double& it) {
       it.launch.elapsed_time = [](auto start, auto end, auto* seconds) {
         const tn_status status = good.launch.elapsed_time(start, end, seconds);
         *seconds *= 1000;
         return status;
       };
     }},
    {"time_always_zero", "events.timing",
     [](Double& it) {
       it.launch.elapsed_time = [](auto, auto, auto* seconds) { return *seconds = 0, TN_OK; };
     }},
};

}  // namespace

const std::span<const Variant> launch_defects = launch_variants;

}  // namespace tenon::faulty
