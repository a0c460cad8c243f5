/// \file
/// Defects in the printf table.
#include <chrono>
#include <cstdlib>
#include <thread>

#include "variant.hpp"

namespace tenon::faulty {
namespace {

template <auto Edit>
void edit_rings(Double& it) {
  it.printf.create_ring = [](auto device, auto size, auto* ring) {
    const tn_status status = good.printf.create_ring(device, size, ring);
    Edit(size, *ring);
    return status;
  };
}

constexpr Variant printf_variants[] = {
    {"host_reads_a_stale_ring", "printf.values",
     edit_rings<[](uint64_t size, tn_allocation_info& ring) {
       ring.host_pointer = std::calloc(size, 1);
     }>},
    {"ring_not_live", "printf.live",
     edit_rings<[](uint64_t, tn_allocation_info& ring) { ring.host_pointer = nullptr; }>},
    {"first_ring_for_every_stream", "printf.two_streams",
     [](Double& it) {
       let_live_reader_win(it);
       it.printf.destroy_ring = [](auto...) {};
       it.edit_launch = [](Launch& launch) {
         static uint64_t first = 0;
         uint64_t& ring = launch.header().print_ring;
         if (first == 0) first = ring;
         if (ring != 0) ring = first;
         return TN_OK;
       };
     }},
    {"ring_refused", "printf.values",
     [](Double& it) {
       it.printf.create_ring = [](auto...) {
         return host->fail(TN_ERROR_DRIVER, 801, "no PCIe atomics");
       };
     }},
};

}  // namespace

void let_live_reader_win(Double& it) {
  it.launch.synchronize_stream = [](auto stream) {
    const tn_status status = good.launch.synchronize_stream(stream);
    std::this_thread::sleep_for(std::chrono::milliseconds{20});  // Past its longest pause.
    return status;
  };
}

const std::span<const Variant> printf_defects = printf_variants;

}  // namespace tenon::faulty
