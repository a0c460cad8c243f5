/// \file
/// The thread that reads live print rings while kernels run. It exists only while there are any.
#pragma once

namespace tenon::runtime {

class PrintRing;

void start_live_reading(PrintRing& ring);
/// Once this returns, the thread does not touch `ring` again.
void stop_live_reading(PrintRing& ring);

/// Whether the process has begun to exit, which stops the thread before drivers free the rings.
bool is_exiting();

}  // namespace tenon::runtime
