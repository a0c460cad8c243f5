#pragma once

#include <memory>
#include <set>

#include "python/native/loan.hpp"

namespace tenon::python {

/// Python's Stream. Work goes to the innermost one of its device that the thread has entered with
/// `with`, or else to the device's default stream.
class OpenStream {
 public:
  explicit OpenStream(Stream opened);
  OpenStream(const OpenStream&) = delete;
  OpenStream& operator=(const OpenStream&) = delete;
  ~OpenStream();

  /// Refuses a stream that would run work which the thread means to record.
  static OpenStream& current(const Device& device);
  /// That of the graph that the thread entered last, or null.
  static const OpenStream* recorder();
  /// Of any device, or null.
  static const OpenStream* innermost();
  static const std::set<const OpenStream*>& all();

  /// If the stream is recording, its graph keeps `loan`, which may be null.
  void note_use(const std::shared_ptr<Loan>& loan) {
    if (recorded_loans && loan) recorded_loans->insert(loan);
  }

  Stream stream;
  Device device;
  std::set<std::shared_ptr<Loan>>* recorded_loans = nullptr;
  /// Each array that Python gets during the stream's recording holds this too.
  std::shared_ptr<const void> mark;
};

}  // namespace tenon::python
