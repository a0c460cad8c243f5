/// \file
/// Runs and checks blocks of a launch, one after another on the calling thread.
#pragma once

#include "driver/copy_engine.hpp"
#include "driver/matrix_unit.hpp"
#include "driver/thread_copies.hpp"

namespace tenon::check {

class Block {
 public:
  explicit Block(const Launch& launch);

  /// Runs the block of that linear index. Once it has thrown, such as a `Finding` or an
  /// `Abandonment`, it is of no further use.
  void run(uint64_t index);

 private:
  struct Call;

  Core core_;
  ThreadCopies thread_copies_{core_};
  CopyEngine copy_engine_{core_};
  MatrixUnit matrix_unit_{core_};
  /// Atomic or volatile reads of shared memory, since the last access of any other kind.
  uint32_t idle_polls_ = 0;
  uint32_t global_synchronizations_ = 0;
};

}  // namespace tenon::check
