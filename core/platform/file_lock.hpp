/// \file
/// A lock among processes and threads, which a holder's death releases.
#pragma once

#include <string>

#include "core/platform/descriptor.hpp"

namespace tenon::platform {

class FileLock {
 public:
  /// Creates the file if need be, and waits for the lock. Where the file cannot be made or locked,
  /// it holds nothing: use it only to avoid repeating work.
  explicit FileLock(const std::string& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  Descriptor file_;
};

}  // namespace tenon::platform
