#include "driver/memory.hpp"

#include <iterator>
#include <memory>
#include <string>

namespace tenon::nvidia {
namespace {

tn_allocation_info hand_over(std::unique_ptr<Allocation> allocation) {
  tn_allocation_info info{.device_address = allocation->at(0),
                          .host_pointer = allocation->pinned.get()};
  info.handle = reinterpret_cast<tn_plugin_allocation>(allocation.release());
  return info;
}

/// All zero for an address that the driver did not give out.
struct PointerFacts {
  unsigned memory_type = 0;
  unsigned is_managed = 0;
  int ordinal = 0;
  cuda::Address range_start = 0;
  std::size_t range_bytes = 0;
};

PointerFacts inspect(const Device& device, cuda::Address address) {
  PointerFacts facts;
  int attributes[] = {cuda::pointer_memory_type, cuda::pointer_is_managed, cuda::pointer_device,
                      cuda::pointer_range_start, cuda::pointer_range_bytes};
  void* values[] = {&facts.memory_type, &facts.is_managed, &facts.ordinal, &facts.range_start,
                    &facts.range_bytes};
  device.call(api.pointer_attributes, std::size(attributes), attributes, values, address);
  return facts;
}

[[noreturn]] void refuse_address(const std::string& reason) {
  throw Error{TN_ERROR_INVALID_ARGUMENT, "cannot wrap the address: " + reason};
}

}  // namespace

tn_allocation_info allocate(const Device& device, tn_memory_kind kind, std::uint64_t size) {
  if (kind == TN_MEMORY_DEVICE) {
    auto allocation = std::make_unique<Allocation>(device, api.free);
    device.call(api.allocate, allocation->address.out(), size);
    return hand_over(std::move(allocation));
  }
  auto allocation = std::make_unique<Allocation>(device, cuda::Address{});
  device.call(api.host_allocate, allocation->pinned.out(), size,
              cuda::host_memory_portable | cuda::host_memory_mapped);
  device.call(api.host_address, allocation->address.out(), allocation->pinned.get(), 0);
  return hand_over(std::move(allocation));
}

tn_allocation_info import_memory(const Device& device, std::uint64_t address, std::uint64_t size) {
  const PointerFacts facts = inspect(device, address);
  if (facts.is_managed == 0) {
    if (facts.memory_type != cuda::memory_device) {
      refuse_address("it is not device memory; allocate it with cudaMalloc, or upload it");
    }
    if (facts.ordinal != device.gpu().ordinal()) {
      refuse_address("it is on nvidia:" + std::to_string(facts.ordinal) + "; select that device");
    }
  }
  const std::uint64_t available = facts.range_start + facts.range_bytes - address;
  if (facts.range_bytes != 0 && size > available) {
    refuse_address("its allocation ends after " + std::to_string(available) + " bytes, not " +
                   std::to_string(size));
  }
  return hand_over(std::make_unique<Allocation>(device, cuda::Address{address}));
}

void free_allocation(const Device& /*device*/, const Allocation& allocation) { delete &allocation; }

void copy(const Stream& stream, const Allocation& to, std::uint64_t to_offset,
          const Allocation& from, std::uint64_t from_offset, std::uint64_t size) {
  stream.device().call(api.copy, to.at(to_offset), from.at(from_offset), size, stream.get());
}

void copy_rows(const Stream& stream, const Allocation& to, std::uint64_t to_offset,
               const Allocation& from, std::uint64_t from_offset, const tn_rows& rows) {
  const auto side = [](cuda::Address address, std::uint64_t pitch) {
    return cuda::Copy2D::Side{
        .memory_type = cuda::memory_unified, .address = address, .pitch = pitch};
  };
  const cuda::Copy2D copy{.from = side(from.at(from_offset), rows.from_pitch),
                          .to = side(to.at(to_offset), rows.to_pitch),
                          .row_bytes = rows.bytes,
                          .rows = rows.count};
  const cuda::Result result = stream.device().attempt(api.copy_2d, &copy, stream.get());
  // The driver refuses pitches of 2 GiB, and may refuse any that it did not choose itself.
  if (result == cuda::error_invalid_value) {
    throw Error{TN_ERROR_UNSUPPORTED, "the driver cannot copy rows at these pitches", result};
  }
  check(result, api.copy_2d.name);
}

void fill(const Stream& stream, const Allocation& to, std::uint64_t offset, std::uint64_t size,
          std::uint32_t pattern, std::uint32_t width) {
  const auto fill_with = [&](const auto& entry) {
    stream.device().call(entry, to.at(offset), pattern, size / width, stream.get());
  };
  if (width == 1) {
    fill_with(api.fill_8);
  } else if (width == 2) {
    fill_with(api.fill_16);
  } else {
    fill_with(api.fill_32);
  }
}

}  // namespace tenon::nvidia
