#include "python/native/stream.hpp"

#include <map>

#include "python/native/device.hpp"
#include "python/native/waiting.hpp"

namespace tenon::python {
namespace {

/// Each holds a reference, which `leave` gives up.
thread_local std::vector<nb::handle> entered_streams;

std::set<const OpenStream*>& open_streams() {
  static auto& streams = *new std::set<const OpenStream*>;
  return streams;
}

OpenStream& stream_of(nb::handle object) { return *nb::inst_ptr<OpenStream>(object); }

nb::object new_stream(const Device& device) { return nb::type<OpenStream>()(device); }

nb::handle current_stream(const Device& device) {
  for (std::size_t depth = entered_streams.size(); depth > 0; --depth) {
    if (stream_of(entered_streams[depth - 1]).device == device) return entered_streams[depth - 1];
  }
  static auto& defaults = *new std::map<tn_device, nb::object>;
  if (const auto found = defaults.find(device.get()); found != defaults.end()) return found->second;
  // Another thread may get there first, while the device opens.
  return defaults.emplace(device.get(), new_stream(device)).first->second;
}

void enter(nb::handle stream) { entered_streams.push_back(stream.inc_ref()); }

void leave(nb::handle stream) {
  if (entered_streams.empty() || !entered_streams.back().is(stream)) {
    refuse("this is not the stream that the thread entered last");
  }
  entered_streams.pop_back();
  stream.dec_ref();
}

struct PythonEvent {
  Event event;
  Device device;
};

void record(const PythonEvent& self, OpenStream* stream) {
  (stream ? *stream : OpenStream::current(self.device)).stream.record(self.event);
}

/// It records on a stream of its own, so that it catches no other thread's work.
class PythonGraph {
 public:
  explicit PythonGraph(nb::handle device) : recorder_{new_stream(to_device(device))} {}
  PythonGraph(const PythonGraph&) = delete;
  PythonGraph& operator=(const PythonGraph&) = delete;
  ~PythonGraph() {
    stream_of(recorder_).recorded_loans = nullptr;
    release_without_gil(graph_);
  }

  void begin() {
    if (graph_) refuse("the graph is recorded already: make another");
    check(tn_graph_begin(stream_of(recorder_).stream.get()));
    stream_of(recorder_).recorded_loans = &loans_;
    stream_of(recorder_).mark = std::make_shared<char>();
    enter(recorder_);
  }

  void end(bool keeps) {
    leave(recorder_);
    stream_of(recorder_).recorded_loans = nullptr;
    Graph graph;
    const Stream& stream = stream_of(recorder_).stream;
    without_gil([&] { check(tn_graph_end(stream.get(), keeps ? graph.out() : nullptr)); });
    graph_ = std::move(graph);
  }

  void replay() const {
    if (!graph_) refuse("the graph has no recording: make one in a `with graph:` block");
    const Stream& stream = OpenStream::current(stream_of(recorder_).device).stream;
    without_gil([&] { stream.replay(graph_); });
  }

  /// Whether an array that was made during the recording is still alive.
  bool has_arrays() const { return stream_of(recorder_).mark.use_count() > 1; }

 private:
  nb::object recorder_;
  std::set<std::shared_ptr<Loan>> loans_;
  Graph graph_;
};

void bind_stream(nb::module_& module) {
  nb::class_<OpenStream>(module, "Stream", "A queue of work, which `with` makes the current one.")
      .def(
          "__init__",
          [](OpenStream* self, nb::handle given, std::optional<std::uintptr_t> native) {
            const Device device = to_device(given);
            new (self) OpenStream{without_gil([&] {
              collect_prints(device);
              return native ? Stream::wrap(device, reinterpret_cast<void*>(*native))
                            : Stream{device};
            })};
          },
          "device"_a = nb::none(), nb::kw_only(), "native"_a = nb::none())
      .def_prop_ro(
          "device", [](const OpenStream& self) { return self.device; }, "Where its work runs.")
      .def_prop_ro(
          "native",
          [](const OpenStream& self) {
            return reinterpret_cast<std::uintptr_t>(self.stream.native());
          },
          "The vendor's handle, such as a `CUstream`.")
      .def(
          "synchronize", [](const OpenStream& self) { wait([&] { self.stream.synchronize(); }); },
          "Waits for its work, and raises that work's failure.")
      .def(
          "wait_event",
          [](const OpenStream& self, const PythonEvent& event) {
            wait([&] { self.stream.wait(event.event); });
          },
          "event"_a, "Makes its later work wait for the event.")
      .def(
          "wait_stream",
          [](const OpenStream& self, const OpenStream& other) {
            const Event event{other.device};
            other.stream.record(event);
            wait([&] { self.stream.wait(event); });
          },
          "stream"_a, "Makes its later work wait for what is on the other stream now.")
      .def("__enter__",
           [](nb::pointer_and_handle<OpenStream> self) {
             enter(self.h);
             return self.h;
           })
      .def("__exit__", [](nb::handle self, const nb::args& /*exception*/) { leave(self); });
  module.def(
      "current_stream", [](nb::handle device) { return current_stream(to_device(device)); },
      "device"_a = nb::none(), "The stream that this thread's work on the device goes to.");
}

void bind_event(nb::module_& module) {
  nb::class_<PythonEvent>(module, "Event", "A point in a stream's work.")
      .def(
          "__init__",
          [](PythonEvent* self, nb::handle given, bool timed) {
            const Device device = to_device(given);
            new (self) PythonEvent{timed ? Event::timed(device) : Event{device}, device};
          },
          "device"_a = nb::none(), nb::kw_only(), "timed"_a = false)
      .def("record", record, "stream"_a = nb::none(),
           "Marks the end of the work so far on a stream: by default, the current one.")
      .def(
          "query", [](const PythonEvent& self) { return self.event.done(); },
          "Whether the work before it has ended.")
      .def(
          "synchronize", [](const PythonEvent& self) { wait([&] { self.event.synchronize(); }); },
          "Waits for the work before it.")
      .def(
          "seconds_since",
          [](const PythonEvent& self, const PythonEvent& start) {
            double seconds = 0;
            wait([&] { seconds = self.event.seconds_since(start.event); });
            return seconds;
          },
          "start"_a, "Waits, and gives the time since `start`. Both events must be timed.");
}

void bind_graph(nb::module_& module) {
  nb::class_<PythonGraph>(module, "Graph", "Records the work of a `with` block, to replay it.")
      .def(nb::init<nb::handle>(), "device"_a = nb::none())
      .def("replay", &PythonGraph::replay,
           "Queues the recorded work on its device's current stream.")
      .def_prop_ro("_has_arrays", &PythonGraph::has_arrays)
      .def("__enter__",
           [](nb::pointer_and_handle<PythonGraph> self) {
             self.p->begin();
             return self.h;
           })
      .def("__exit__",
           [](PythonGraph& self, const nb::args& raised) { self.end(raised[0].is_none()); });
}

}  // namespace

OpenStream::OpenStream(Stream opened) : stream{std::move(opened)}, device{stream.device()} {
  open_streams().insert(this);
}

OpenStream::~OpenStream() {
  // It stays listed while it has work, which may use a loan that another thread ends.
  if (without_gil([&] { return tn_stream_synchronize(stream.get()); }) == TN_ERROR_KERNEL_FAILED) {
    PySys_FormatStderr("tenon: warning: %s\n", tn_last_error().message);
  }
  open_streams().erase(this);
}

OpenStream& OpenStream::current(const Device& device) {
  OpenStream& open = stream_of(current_stream(device));
  const OpenStream* recording = open.recorded_loans ? nullptr : recorder();
  if (!recording) return open;
  if (recording->device == device) {
    refuse("Graph('" + device.id() +
           "') records only its own stream, and this work is on another: enter no stream inside "
           "the graph's block");
  }
  refuse("the graph records " + recording->device.id() + ", and this work is on " + device.id() +
         ": record it with Graph('" + device.id() + "'), or do it outside the block");
}

const OpenStream* OpenStream::recorder() {
  for (std::size_t depth = entered_streams.size(); depth > 0; --depth) {
    const OpenStream& open = stream_of(entered_streams[depth - 1]);
    if (open.recorded_loans) return &open;
  }
  return nullptr;
}

const OpenStream* OpenStream::innermost() {
  return entered_streams.empty() ? nullptr : &stream_of(entered_streams.back());
}

const std::set<const OpenStream*>& OpenStream::all() { return open_streams(); }

void bind_streams(nb::module_& module) {
  bind_stream(module);
  bind_event(module);
  bind_graph(module);
  module.def("devices_in_use", [] {
    nb::set devices;
    for (const OpenStream* open : open_streams()) devices.add(nb::cast(Device{open->device}));
    return devices;
  });
}

}  // namespace tenon::python
