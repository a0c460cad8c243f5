/// \file
/// Cases on allocating, copying and filling. None needs a kernel, so they serve a plugin that
/// cannot launch yet.
#include <algorithm>

#include "conformance/cases/case.hpp"

namespace tenon::conformance {
namespace {

constexpr tn_memory_kind memory_kinds[] = {TN_MEMORY_DEVICE, TN_MEMORY_PINNED};

const char* kind_name(tn_memory_kind kind) {
  return kind == TN_MEMORY_DEVICE ? "device" : "pinned";
}

/// A buffer beside the host's model of it, which is compared whole: that shows a stray byte too.
struct Mirrored {
  Mirrored(Trial& trial, size_t size, tn_memory_kind kind = TN_MEMORY_DEVICE)
      : model{trial.random<u8>(size)}, buffer{trial.inout(model, kind)} {}

  void copy(Trial& trial, size_t offset, const Mirrored& from, size_t from_offset, size_t size) {
    trial.stream.copy(buffer.view(offset, size), from.buffer.view(from_offset, size));
    std::copy_n(&from.model[from_offset], size, &model[offset]);
  }

  void fill(Trial& trial, size_t offset, size_t size, const std::vector<u8>& pattern) {
    check(tn_fill(trial.stream.get(), buffer.get(), offset, size, pattern.data(), pattern.size()));
    for (size_t index = 0; index < size; ++index) {
      model[offset + index] = pattern[index % pattern.size()];
    }
  }

  void verify(Trial& trial, const Label& label = "byte") const {
    trial.expect(buffer, label, model);
  }

  std::vector<u8> model;
  Buffer<u8> buffer;
};

template <typename Use>
void for_each_direction(Trial& trial, Use use) {
  for (const tn_memory_kind from : memory_kinds) {
    for (const tn_memory_kind to : memory_kinds) {
      trial.circumstances = format("from {} to {} memory", kind_name(from), kind_name(to));
      use(to, from);
    }
  }
}

}  // namespace

TN_CASE(.name = "memory.alignment", .rule = "allocation") {
  for (const tn_memory_kind kind : memory_kinds) {
    for (const size_t size : {1, 3, 257, 4097, 3'000'001}) {
      const Buffer<u8> buffer{trial.device, size, kind};
      const auto on_host = reinterpret_cast<std::uintptr_t>(buffer.host_pointer());
      const u64 address = kind == TN_MEMORY_DEVICE ? buffer.address() : on_host;
      trial.require(address != 0 && address % 256 == 0,
                    "{} bytes of {} memory are at {:#x}, expected a multiple of 256", size,
                    kind_name(kind), address);
    }
  }
}

TN_CASE(.name = "memory.round_trip", .rule = "copy") {
  for (const size_t size : {1, 4, 255, 4096, 65'537}) {
    trial.circumstances = format("of {} uploaded and downloaded", size);
    Mirrored{trial, size}.verify(trial);
  }
}

TN_CASE(.name = "memory.distinct", .rule = "allocation") {
  std::vector<Mirrored> held;
  for (const size_t size : {1, 100, 3584, 3584, 70'000, 2'100'000, 5, 2'100'000}) {
    held.emplace_back(trial, size);
    // This one goes back to the plugin, whose next allocation may reuse it.
    trial.stream.fill(Buffer<u8>{trial.device, size}, 0xEE);
    trial.device.trim();
  }
  for (const Mirrored& allocation : held) {
    trial.circumstances = format("in an allocation of {} among others", allocation.model.size());
    allocation.verify(trial);
  }
}

TN_CASE(.name = "memory.zero_size", .rule = "zero-size") {
  Mirrored memory{trial, 16};
  for (const tn_memory_kind kind : memory_kinds) {
    const Buffer<u8> empty{trial.device, 0, kind};
    trial.stream.fill(empty, 1);
    trial.stream.copy(memory.buffer, empty);
    trial.stream.copy(empty, memory.buffer.view(16, 0));
    trial.require(trial.stream.download(empty).empty(), "an empty buffer has contents");
  }
  memory.fill(trial, 3, 0, {1});
  memory.verify(trial);
}

TN_CASE(.name = "memory.copy_small", .rule = "copy") {
  // Each of 1 to 9 bytes, between each pair of offsets 0 to 3, in a slot of its own.
  constexpr size_t slots = 9 * 4 * 4;
  for_each_direction(trial, [&](tn_memory_kind to_kind, tn_memory_kind from_kind) {
    Mirrored to{trial, 16 * slots, to_kind};
    const Mirrored from{trial, 16 * slots, from_kind};
    for (size_t slot = 0; slot < slots; ++slot) {
      to.copy(trial, 16 * slot + slot % 4, from, 16 * slot + slot / 4 % 4, 1 + slot / 16);
    }
    to.verify(trial, [](size_t byte) {
      const size_t slot = byte / 16;
      return format("byte {} after a copy of {} from offset {} to offset {}", byte % 16,
                    1 + slot / 16, slot / 4 % 4, slot % 4);
    });
  });
}

TN_CASE(.name = "memory.copy_large", .rule = "copy") {
  for_each_direction(trial, [&](tn_memory_kind to_kind, tn_memory_kind from_kind) {
    Mirrored to{trial, 4'600'000, to_kind};
    const Mirrored from{trial, 4'600'000, from_kind};
    to.copy(trial, 256, from, 512, 65'536);
    to.copy(trial, 70'001, from, 3, 65'537 + trial.random_below(1000));
    to.copy(trial, 200'003, from, 300'006, (4 << 20) + 13);
    to.verify(trial);
  });
}

TN_CASE(.name = "memory.copy_within", .rule = "copy") {
  Mirrored memory{trial, 3000};
  memory.copy(trial, 1001, memory, 0, 1001);
  memory.copy(trial, 7, memory, 1500, 1493);
  memory.verify(trial);
}

TN_CASE(.name = "memory.fill", .rule = "fill") {
  for (const tn_memory_kind kind : memory_kinds) {
    for (const size_t width : {1, 2, 3, 4, 8}) {
      trial.circumstances =
          format("filling {} memory with {}-byte patterns", kind_name(kind), width);
      Mirrored memory{trial, 128 * 36 + 70'001 * width + 8, kind};
      for (size_t slot = 0; slot < 36; ++slot) {
        memory.fill(trial, 128 * slot + slot % 4, (1 + slot / 4) * width, trial.random<u8>(width));
      }
      memory.fill(trial, 128 * 36 + 4, 70'001 * width, trial.random<u8>(width));
      memory.fill(trial, 128 * 37, 64 * width, std::vector<u8>(width, 0));
      memory.verify(trial);
    }
  }
}

TN_CASE(.name = "memory.copy_rows", .rule = "strided-copy") {
  constexpr tn_rows shapes[] = {{.bytes = 1, .count = 9, .to_pitch = 3, .from_pitch = 2},
                                {.bytes = 13, .count = 7, .to_pitch = 13, .from_pitch = 31},
                                {.bytes = 13, .count = 7, .to_pitch = 29, .from_pitch = 13},
                                {.bytes = 40, .count = 1, .to_pitch = 40, .from_pitch = 99},
                                {.bytes = 256, .count = 33, .to_pitch = 512, .from_pitch = 768},
                                {.bytes = 5, .count = 3, .to_pitch = 70'001, .from_pitch = 66'000}};
  for_each_direction(trial, [&](tn_memory_kind to_kind, tn_memory_kind from_kind) {
    for (const tn_rows& rows : shapes) {
      // The last row ends where its buffer does, short of a whole pitch.
      Mirrored to{trial, 5 + (rows.count - 1) * rows.to_pitch + rows.bytes, to_kind};
      const Mirrored from{trial, 2 + (rows.count - 1) * rows.from_pitch + rows.bytes, from_kind};
      check(tn_copy_rows(trial.stream.get(), to.buffer.get(), 5, from.buffer.get(), 2, &rows));
      for (size_t row = 0; row < rows.count; ++row) {
        std::copy_n(&from.model[2 + row * rows.from_pitch], rows.bytes,
                    &to.model[5 + row * rows.to_pitch]);
      }
      to.verify(trial, [&](size_t byte) {
        return format("byte {} after {} rows of {} from pitch {} to pitch {}", byte, rows.count,
                      rows.bytes, rows.from_pitch, rows.to_pitch);
      });
    }
  });
}

TN_CASE(.name = "memory.order", .rule = "stream-order") {
  constexpr size_t size = 300'000;
  Mirrored memories[] = {{trial, size}, {trial, size}, {trial, size, TN_MEMORY_PINNED}};
  for (int step = 0; step < 60; ++step) {
    const size_t to = trial.random_below(3);
    const size_t count = 4 * (1 + trial.random_below(step % 2 == 0 ? size / 4 : 64));
    const size_t offset = trial.random_below(size - count + 1);
    if (step % 3 == 0) {
      memories[to].fill(trial, offset, count, trial.random<u8>(4));
    } else {
      memories[to].copy(trial, offset, memories[(to + step % 3) % 3], size - count - offset, count);
    }
  }
  trial.circumstances = "after 60 copies and fills with no synchronisation between them";
  for (const Mirrored& memory : memories) memory.verify(trial);
}

TN_CASE(.name = "memory.map", .rule = "host-pointer") {
  for (const tn_memory_kind kind : memory_kinds) {
    trial.circumstances = format("mapping {} memory", kind_name(kind));
    Mirrored memory{trial, 5000, kind};
    memory.fill(trial, 100, 4000, trial.random<u8>(4));
    trial.stream.map(memory.buffer.view(3, 4990), TN_ACCESS_READ_WRITE, [&](std::span<u8> bytes) {
      trial.expect<u8>({bytes.begin(), bytes.end()}, "byte",
                       {&memory.model[3], &memory.model[4993]});
      for (size_t index = 0; index < bytes.size(); index += 7) {
        bytes[index] = memory.model[3 + index] = static_cast<u8>(index);
      }
    });
    Mirrored copied{trial, 5000};
    copied.copy(trial, 0, memory, 0, 5000);
    copied.verify(trial);
  }
}

TN_CASE(.name = "memory.exhausted", .rule = "out-of-memory", .tier = Tier::full) {
  const Mirrored before{trial, 1000};
  // A system that overcommits may grant all of these, and none is touched.
  std::vector<Buffer<u8>> held(
      trial.info.memory_bytes / std::max<u64>(trial.info.max_allocation_bytes, 1 << 20) + 1);
  for (Buffer<u8>& buffer : held) {
    const tn_status status = tn_buffer_create(trial.device.get(), TN_MEMORY_DEVICE,
                                              trial.info.max_allocation_bytes, buffer.out());
    if (status == TN_OK) continue;
    trial.require(status == TN_ERROR_OUT_OF_MEMORY, "running out of memory gave status {} ({})",
                  static_cast<int>(status), tn_last_error().message);
    break;
  }
  held.clear();
  trial.device.trim();
  trial.circumstances = "after running out of memory";
  before.verify(trial);
  Mirrored{trial, 1000}.verify(trial);
}

TN_CASE(.name = "memory.import", .rule = "import-memory", .needs = TN_CAN(IMPORT_MEMORY)) {
  Mirrored owner{trial, 1000};
  const auto values = trial.random<u8>(500);
  {
    const auto wrapped = Buffer<u8>::wrap(trial.device, owner.buffer.device_pointer() + 3, 900);
    trial.require(wrapped.address() == owner.buffer.address() + 3, "wrapping changed the address");
    trial.expect<u8>(wrapped, "byte", {&owner.model[3], &owner.model[903]});
    trial.stream.upload(wrapped.view(10, 500), values);
    std::ranges::copy(values, &owner.model[13]);
  }
  trial.device.trim();
  trial.circumstances = "once the wrapper was released";
  owner.verify(trial);
}

}  // namespace tenon::conformance
