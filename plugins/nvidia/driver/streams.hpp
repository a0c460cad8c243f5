/// \file
/// Streams and events, ours or the application's.
#pragma once

#include <cstdint>
#include <memory>

#include "driver/device.hpp"

namespace tenon::nvidia {

using Stream = Resource<cuda::Stream>;
using Event = Resource<cuda::Event>;

std::unique_ptr<Stream> create_stream(const Device& device);
/// A null `native` is the legacy default stream.
std::unique_ptr<Stream> import_stream(const Device& device, void* native);
void synchronize_stream(const Stream& stream);

std::unique_ptr<Event> create_event(const Device& device, bool timed);
std::unique_ptr<Event> import_event(const Device& device, void* native);
void record_event(const Stream& stream, const Event& event);
void wait_event(const Stream& stream, const Event& event);
bool query_event(const Event& event);
void synchronize_event(const Event& event);
double elapsed_seconds(const Event& start, const Event& end);

}  // namespace tenon::nvidia
