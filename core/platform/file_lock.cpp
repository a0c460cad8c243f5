#include "core/platform/file_lock.hpp"

#include <cerrno>
#include <fcntl.h>

#include <sys/file.h>

namespace tenon::platform {

FileLock::FileLock(const std::string& path)
    : file_{open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)} {
  while (file_ && flock(file_.number(), LOCK_EX) != 0 && errno == EINTR) {
  }
}

// Closing alone would leave it held by any child that was forked meanwhile.
FileLock::~FileLock() {
  if (file_) flock(file_.number(), LOCK_UN);
}

}  // namespace tenon::platform
