/// \file
/// Streams and events.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/runtime/queue.hpp"

namespace tenon::runtime {

/// The application's own stream or event.
struct Native {
  void* handle;
};

class Stream final : public Object {
 public:
  static constexpr Kind object_kind = Kind::stream;

  explicit Stream(Device& device);
  Stream(Device& device, Native native);
  /// Waits for the work, and warns of a failure that nobody has been told about.
  ~Stream() override;

  Device& device() const { return *device_; }
  Queue& queue() const { return *queue_; }
  std::weak_ptr<Queue> watch() const { return queue_; }
  void* native();

  void synchronize();
  /// Keeps another device's object alive behind the work now queued. That device knows only of its
  /// own streams.
  void keep_alive(Object& object);

 private:
  void release_finished_guests();

  struct Guest {
    Ref<Object> object;
    std::uint64_t serial;
  };

  Ref<Device> device_;
  std::shared_ptr<Queue> queue_;
  std::mutex guests_mutex_;
  std::vector<Guest> guests_;
};

class Event final : public Object {
 public:
  static constexpr Kind object_kind = Kind::event;

  Event(Device& device, bool timed);
  Event(Device& device, Native native);
  ~Event() override;

  void* native();
  void record(Stream& stream);
  void hold(Stream& stream);
  bool is_done();
  void synchronize();
  double seconds_since(Event& start);

 private:
  const tn_launch_table& table() const { return device_->tables().launch; }

  Ref<Device> device_;
  tn_plugin_event handle_ = nullptr;
  const bool timed_;
  /// Set too once the application has the native handle, and may have recorded it.
  std::atomic<bool> recorded_{false};
  std::mutex record_mutex_;
  std::weak_ptr<Queue> recorded_on_;
};

/// Synchronises all the device's streams, and throws the first failure.
void synchronize_streams(Device& device);

}  // namespace tenon::runtime
