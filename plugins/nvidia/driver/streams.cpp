#include "driver/streams.hpp"

namespace tenon::nvidia {

std::unique_ptr<Stream> create_stream(const Device& device) {
  auto stream = std::make_unique<Stream>(device, api.stream_destroy);
  // A blocking stream would wait for whatever the application queues on the default one.
  device.call(api.stream_create, stream->out(), cuda::stream_non_blocking);
  return stream;
}

std::unique_ptr<Stream> import_stream(const Device& device, void* native) {
  if (reinterpret_cast<std::uintptr_t>(native) == cuda::per_thread_stream) {
    throw Error{TN_ERROR_INVALID_ARGUMENT,
                "cudaStreamPerThread is a different stream on each thread, so it cannot be "
                "wrapped: create a stream, or use the legacy default one"};
  }
  const auto handle = static_cast<cuda::Stream>(native);
  cuda::Context context = nullptr;
  device.call(api.stream_context, handle, &context);
  if (context != device.context()) {
    throw Error{TN_ERROR_INVALID_ARGUMENT,
                "the stream belongs to another GPU or context: create it in this GPU's primary "
                "context, as the CUDA runtime does"};
  }
  return std::make_unique<Stream>(device, handle);
}

void synchronize_stream(const Stream& stream) {
  stream.device().call(api.stream_synchronize, stream.get());
}

std::unique_ptr<Event> create_event(const Device& device, bool timed) {
  auto event = std::make_unique<Event>(device, api.event_destroy);
  device.call(api.event_create, event->out(), timed ? 0 : cuda::event_untimed);
  return event;
}

std::unique_ptr<Event> import_event(const Device& device, void* native) {
  if (native == nullptr) {
    throw Error{TN_ERROR_INVALID_ARGUMENT, "the event is null: create it before wrapping it"};
  }
  return std::make_unique<Event>(device, static_cast<cuda::Event>(native));
}

void record_event(const Stream& stream, const Event& event) {
  stream.device().call(api.event_record, event.get(), stream.get());
}

void wait_event(const Stream& stream, const Event& event) {
  stream.device().call(api.stream_wait, stream.get(), event.get(), 0);
}

bool query_event(const Event& event) {
  const cuda::Result result = event.device().attempt(api.event_query, event.get());
  if (result == cuda::error_not_ready) return false;
  check(result, api.event_query.name);
  return true;
}

void synchronize_event(const Event& event) {
  event.device().call(api.event_synchronize, event.get());
}

double elapsed_seconds(const Event& start, const Event& end) {
  float milliseconds = 0;
  start.device().call(api.event_elapsed, &milliseconds, start.get(), end.get());
  return milliseconds / 1e3;
}

}  // namespace tenon::nvidia
