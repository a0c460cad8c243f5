/// \file
/// Where one device's prints go.
#pragma once

#include <atomic>
#include <cstdio>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include <tenon/types.h>

namespace tenon::runtime {

class PrintOutput {
 public:
  /// Once this returns, the previous sink is not called again.
  void redirect(std::optional<tn_sink> sink) {
    const std::scoped_lock lock{mutex_};
    sink_ = sink;
  }

  void write(std::span<const std::string> records) {
    const std::scoped_lock lock{mutex_};
    for (const std::string& record : records) {
      if (sink_) {
        sink_->write(sink_->context, record.data(), record.size());
      } else {
        std::fwrite(record.data(), 1, record.size(), stdout);
      }
    }
    if (!sink_ && !records.empty()) std::fflush(stdout);
  }

  /// How many records found their ring full.
  std::atomic<std::uint64_t> dropped{0};

 private:
  std::mutex mutex_;
  std::optional<tn_sink> sink_;
};

}  // namespace tenon::runtime
