/// \file
/// The double's memory, copies, fills and tensor maps.
#include <algorithm>
#include <cstring>

#include "tests/driver_double/driver.hpp"

namespace tenon::nvidia::driver_double {
namespace {

constexpr std::size_t alignment = 512;
constexpr std::size_t max_pitch = 0x7fffffff;

std::size_t padded(std::size_t size) { return (size + alignment - 1) / alignment * alignment; }

}  // namespace

cuda::Address Driver::add_memory(int type, std::size_t size) {
  require(size > 0, "the size must not be 0");
  Memory memory{.gpu = current(), .type = type, .size = size};
  std::size_t free_bytes = model(memory.gpu).memory_bytes;
  for (const auto& [address, other] : memory_) {
    if (other.gpu == memory.gpu && other.type == type) free_bytes -= other.size;
  }
  if (size > free_bytes) throw Refusal{cuda::error_out_of_memory};

  memory.bytes.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, padded(size))));
  auto address = reinterpret_cast<cuda::Address>(memory.bytes.get());
  if (type == cuda::memory_device) {
    address = next_address_;
    next_address_ += padded(size) + alignment;
  }
  memory_.emplace(address, std::move(memory));
  count("allocation", +1);
  return address;
}

void Driver::remove_memory(int type, cuda::Address address) {
  const auto found = memory_.find(address);
  require(found != memory_.end() && found->second.type == type && found->second.gpu == current(),
          "the address must start an allocation of this kind and context");
  finish_work();
  memory_.erase(found);
  count("allocation", -1);
}

std::map<cuda::Address, Driver::Memory>::iterator Driver::memory_at(cuda::Address address) {
  auto found = memory_.upper_bound(address);
  if (found == memory_.begin()) return memory_.end();
  --found;
  return address - found->first < found->second.size ? found : memory_.end();
}

std::byte* Driver::resolve(cuda::Address address, std::size_t size) {
  const auto found = memory_at(address);
  require(found != memory_.end(), "an address is in no allocation");
  const std::size_t offset = address - found->first;
  require(size > 0 && size <= found->second.size - offset, "a range is empty or out of bounds");
  return found->second.bytes.get() + offset;
}

void Driver::allocate(cuda::Address* address, std::size_t size) {
  *address = add_memory(cuda::memory_device, size);
}

void Driver::free(cuda::Address address) { remove_memory(cuda::memory_device, address); }

void Driver::host_allocate(void** pointer, std::size_t size, unsigned flags) {
  require(flags == (cuda::host_memory_portable | cuda::host_memory_mapped),
          "pinned memory must be mapped for every context");
  *pointer = reinterpret_cast<void*>(add_memory(cuda::memory_host, size));
}

void Driver::host_free(void* pointer) {
  remove_memory(cuda::memory_host, reinterpret_cast<cuda::Address>(pointer));
}

void Driver::host_address(cuda::Address* address, void* pointer, unsigned flags) {
  current();
  *address = reinterpret_cast<cuda::Address>(pointer);
  require(flags == 0 && resolve(*address, 1) == pointer, "the memory must be pinned");
}

void Driver::pointer_attributes(unsigned count, int* which, void** values, cuda::Address address) {
  const auto found = memory_at(address);
  if (found == memory_.end()) return;
  const auto& [start, memory] = *found;
  for (unsigned index = 0; index < count; ++index) {
    const auto give = [&](auto value) { std::memcpy(values[index], &value, sizeof value); };
    if (which[index] == cuda::pointer_memory_type) give(memory.type);
    if (which[index] == cuda::pointer_is_managed) give(0);
    if (which[index] == cuda::pointer_device) give(memory.gpu);
    if (which[index] == cuda::pointer_range_start) give(start);
    if (which[index] == cuda::pointer_range_bytes) give(memory.size);
  }
}

void Driver::copy(cuda::Address to, cuda::Address from, std::size_t size, cuda::Stream stream) {
  require(to + size <= from || from + size <= to, "the ranges must not overlap");
  enqueue(stream, [to = resolve(to, size), from = resolve(from, size), size] {
    std::memcpy(to, from, size);
  });
}

void Driver::copy_2d(const cuda::Copy2D* rows, cuda::Stream stream) {
  for (const cuda::Copy2D::Side& side : {rows->from, rows->to}) {
    require(side.memory_type == cuda::memory_unified && side.x == 0 && side.y == 0,
            "the double knows only unified addresses");
    require(side.pitch >= rows->row_bytes, "a pitch must be at least a row");
    if (side.pitch > max_pitch) throw Refusal{cuda::error_invalid_value};
  }
  for (std::size_t row = 0; row < rows->rows; ++row) {
    copy(rows->to.address + row * rows->to.pitch, rows->from.address + row * rows->from.pitch,
         rows->row_bytes, stream);
  }
}

template <typename Word>
void Driver::fill(cuda::Address address, Word pattern, std::size_t words, cuda::Stream stream) {
  require(address % sizeof(Word) == 0, "the address must be aligned to the pattern");
  auto* const first = reinterpret_cast<Word*>(resolve(address, words * sizeof(Word)));
  enqueue(stream, [=] { std::fill_n(first, words, pattern); });
}

void Driver::fill_8(cuda::Address to, std::uint8_t word, std::size_t words, cuda::Stream stream) {
  fill(to, word, words, stream);
}

void Driver::fill_16(cuda::Address to, std::uint16_t word, std::size_t words, cuda::Stream stream) {
  fill(to, word, words, stream);
}

void Driver::fill_32(cuda::Address to, std::uint32_t word, std::size_t words, cuda::Stream stream) {
  fill(to, word, words, stream);
}

void Driver::tensor_map_encode(cuda::TensorMap* map, int type, std::uint32_t rank, void* pointer,
                               const std::uint64_t* extents, const std::uint64_t* strides,
                               const std::uint32_t* tile, const std::uint32_t* steps,
                               int interleave, int swizzle, int /*promotion*/, int outside) {
  const auto address = reinterpret_cast<cuda::Address>(pointer);
  require(model(current()).sm >= 90, "the GPU has no tensor maps", cuda::error_not_supported);
  require(reinterpret_cast<std::uintptr_t>(map) % 64 == 0, "the map must be aligned to 64");
  require(rank >= 1 && rank <= 5 && address % 16 == 0, "the rank or the address is invalid");
  require(interleave == cuda::interleave_none && outside == cuda::fill_with_zero,
          "the double knows only plain maps");
  for (std::uint32_t axis = 0; axis < rank; ++axis) {
    require(extents[axis] >= 1 && extents[axis] <= 1ULL << 32, "an extent is invalid");
    require(tile[axis] >= 1 && tile[axis] <= 256 && steps[axis] == 1, "the tile is invalid");
    require(axis == 0 || (strides[axis - 1] % 16 == 0 && strides[axis - 1] < 1ULL << 40),
            "a stride is invalid");
  }
  control.last_tensor_map = {type,
                             swizzle,
                             address,
                             {extents, extents + rank},
                             {strides, strides + rank - 1},
                             {tile, tile + rank}};
  std::ranges::fill(map->bits, address);
}

}  // namespace tenon::nvidia::driver_double
