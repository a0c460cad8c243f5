/// \file
/// Captures what a device prints.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <tenon/tenon.hpp>

namespace tenon::testing {

/// Takes a device's prints for its own lifetime. Read them after a synchronisation.
class PrintedRecords {
 public:
  explicit PrintedRecords(
      Device device, std::function<void()> on_record = [] {})
      : device_{std::move(device)}, on_record_{std::move(on_record)} {
    const auto write = [](void* context, const void* bytes, std::size_t count) {
      auto& self = *static_cast<PrintedRecords*>(context);
      self.records.emplace_back(static_cast<const char*>(bytes), count);
      self.on_record_();
    };
    const tn_sink sink{write, this};
    device_.redirect_prints(&sink);
  }
  PrintedRecords(const PrintedRecords&) = delete;
  PrintedRecords& operator=(const PrintedRecords&) = delete;
  ~PrintedRecords() { tn_device_redirect_prints(device_.get(), nullptr); }

  std::string text() const {
    std::string all;
    for (const std::string& record : records) all += record;
    return all;
  }

  std::vector<std::string> records;

 private:
  Device device_;
  std::function<void()> on_record_;
};

}  // namespace tenon::testing
