/// \file
/// Graphs of the double's own, since the good plugin has none, and defects in them.
#include <algorithm>
#include <functional>
#include <utility>

#include "variant.hpp"

namespace tenon::faulty {
namespace {

/// A launch, or else a transfer.
struct Node {
  Launch launch;
  std::function<tn_status(tn_plugin_stream)> transfer;
};
using Nodes = std::vector<Node>;

Nodes& nodes_of(tn_plugin_graph graph) { return *reinterpret_cast<Nodes*>(graph); }

thread_local tn_plugin_stream recorder = nullptr;
thread_local Nodes recorded;

template <typename Transfer>
tn_status run_or_record(tn_plugin_stream stream, Transfer transfer) {
  if (stream != recorder) return transfer(stream);
  recorded.push_back({{}, transfer});
  return TN_OK;
}

tn_status run_nodes(tn_plugin_stream stream, tn_plugin_graph graph) {
  for (const auto& [launch, transfer] : nodes_of(graph)) {
    const tn_status status = transfer ? transfer(stream)
                                      : good.launch.launch(stream, launch.kernel, &launch.shape,
                                                           launch.arguments.data());
    if (status != TN_OK) return status;
  }
  return TN_OK;
}

/// Has `Edit` change each graph as it is made.
template <auto Edit>
void edit_graphs(Double& it) {
  add_graphs(it);
  static const auto end_graph = it.launch.end_graph;
  it.launch.end_graph = [](auto stream, auto* graph) {
    Edit(stream, recorded);
    return end_graph(stream, graph);
  };
}

void print_to_first_ring(tn_plugin_stream /*stream*/, Nodes& nodes) {
  for (Node& node : nodes) {
    if (node.transfer || node.launch.header().print_ring == 0) continue;
    static const std::uint64_t first = node.launch.header().print_ring;
    node.launch.header().print_ring = first;
  }
}

constexpr Variant graph_variants[] = {
    {"graph_runs_when_recorded", "graphs.replay", edit_graphs<[](auto stream, Nodes& nodes) {
       run_nodes(stream, reinterpret_cast<tn_plugin_graph>(&nodes));
       good.launch.synchronize_stream(stream);
     }>},
    {"graph_runs_backwards", "graphs.replay",
     edit_graphs<[](auto, Nodes& nodes) { std::reverse(nodes.begin(), nodes.end()); }>},
    {"graph_runs_once", "graphs.replay",
     [](Double& it) {
       add_graphs(it);
       it.launch.launch_graph = [](auto stream, auto graph) {
         const tn_status status = run_nodes(stream, graph);
         nodes_of(graph).clear();
         return status;
       };
     }},
    {"graph_keeps_arguments_by_kernel", "graphs.arguments", edit_graphs<[](auto, Nodes& nodes) {
       for (Node& node : nodes) {
         if (node.launch.kernel == nodes.back().launch.kernel) node.launch = nodes.back().launch;
       }
     }>},
    {"graph_ignores_its_stream", "graphs.stream_order",
     [](Double& it) {
       add_graphs(it);
       it.launch.launch_graph = [](auto, auto graph) { return run_nodes(stray_stream(), graph); };
     }},
    {"graph_prints_to_its_first_ring", "graphs.prints",
     [](Double& it) {
       let_live_reader_win(it);
       edit_graphs<print_to_first_ring>(it);
     }},
};

}  // namespace

void add_graphs(Double& it) {
  it.edit_launch = [](Launch& launch) {
    if (launch.stream != recorder) return TN_OK;
    recorded.push_back({launch, {}});
    launch.shape.grid.x = 0;
    return TN_OK;
  };
  it.memory.copy = [](auto stream, auto... rest) {
    return run_or_record(stream, [=](auto on) { return good.memory.copy(on, rest...); });
  };
  it.memory.fill = [](auto stream, auto... rest) {
    return run_or_record(stream, [=](auto on) { return good.memory.fill(on, rest...); });
  };
  it.memory.copy_rows = nullptr;
  it.launch.begin_graph = [](auto stream) { return recorder = stream, TN_OK; };
  it.launch.end_graph = [](auto, auto* graph) {
    recorder = nullptr;
    *graph = reinterpret_cast<tn_plugin_graph>(new Nodes{std::exchange(recorded, {})});
    return TN_OK;
  };
  it.launch.launch_graph = run_nodes;
  it.launch.destroy_graph = [](auto graph) { delete &nodes_of(graph); };
}

const std::span<const Variant> graph_defects = graph_variants;

}  // namespace tenon::faulty
