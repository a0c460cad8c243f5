// The C API for streams and events.
#include "core/runtime/api/boundary.hpp"
#include "core/runtime/stream.hpp"

using namespace tenon::runtime;

tn_status tn_stream_create(tn_device device, tn_stream* stream) {
  return create(stream, [&] { return make<Stream>(object<Device>(device, "the device")); });
}

tn_status tn_stream_wrap(tn_device device, void* native, tn_stream* stream) {
  return create(stream,
                [&] { return make<Stream>(object<Device>(device, "the device"), Native{native}); });
}

tn_status tn_stream_native(tn_stream stream, void** native) {
  return answer(native, [&] { return object<Stream>(stream, "the stream").native(); });
}

tn_device tn_stream_device(tn_stream stream) {
  const Stream* found = find_object<Stream>(stream);
  return found != nullptr ? to_handle<tn_device>(&found->device()) : nullptr;
}

tn_status tn_stream_synchronize(tn_stream stream) {
  return guarded([&] { object<Stream>(stream, "the stream").synchronize(); });
}

tn_status tn_stream_record(tn_stream stream, tn_event event) {
  return guarded(
      [&] { object<Event>(event, "the event").record(object<Stream>(stream, "the stream")); });
}

tn_status tn_stream_wait(tn_stream stream, tn_event event) {
  return guarded(
      [&] { object<Event>(event, "the event").hold(object<Stream>(stream, "the stream")); });
}

tn_status tn_event_create(tn_device device, int timed, tn_event* event) {
  return create(event,
                [&] { return make<Event>(object<Device>(device, "the device"), timed != 0); });
}

tn_status tn_event_wrap(tn_device device, void* native, tn_event* event) {
  return create(event,
                [&] { return make<Event>(object<Device>(device, "the device"), Native{native}); });
}

tn_status tn_event_native(tn_event event, void** native) {
  return answer(native, [&] { return object<Event>(event, "the event").native(); });
}

tn_status tn_event_query(tn_event event, int* done) {
  return answer(done, [&] { return object<Event>(event, "the event").is_done(); });
}

tn_status tn_event_synchronize(tn_event event) {
  return guarded([&] { object<Event>(event, "the event").synchronize(); });
}

tn_status tn_event_elapsed(tn_event start, tn_event end, double* seconds) {
  return answer(seconds, [&] {
    return object<Event>(end, "the end event")
        .seconds_since(object<Event>(start, "the start event"));
  });
}
