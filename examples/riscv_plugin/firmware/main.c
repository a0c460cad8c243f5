// All that runs on the chip besides kernels. Linux's system calls stand in for its hardware:
// standard input and output are the link to the host, and `mmap` hands out its memory.
#include <tenon/block_loops.h>

#include "firmware/commands.h"

enum { SYS_READ = 63, SYS_WRITE = 64, SYS_EXIT = 94, SYS_MUNMAP = 215, SYS_MMAP = 222 };

static int64_t system_call(uint64_t number, uint64_t first, uint64_t second, uint64_t third,
                           uint64_t fourth) {
  register uint64_t a0 __asm__("a0") = first;
  register uint64_t a1 __asm__("a1") = second;
  register uint64_t a2 __asm__("a2") = third;
  register uint64_t a3 __asm__("a3") = fourth;
  register uint64_t a4 __asm__("a4") = -1;  // For `mmap`: no file, and no offset in it.
  register uint64_t a5 __asm__("a5") = 0;
  register uint64_t a7 __asm__("a7") = number;
  __asm__ volatile("ecall"
                   : "+r"(a0)
                   : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5), "r"(a7)
                   : "memory");
  return (int64_t)a0;
}

/// Powers off once the host has gone.
static void transfer(uint64_t call, uint64_t address, uint64_t size) {
  while (size > 0) {
    const int64_t moved = system_call(call, call == SYS_READ ? 0 : 1, address, size, 0);
    if (moved <= 0) system_call(SYS_EXIT, 0, 0, 0, 0);
    address += moved;
    size -= moved;
  }
}

static uint64_t allocate(uint64_t size) {
  enum { READ_WRITE_EXECUTE = 7, PRIVATE_ANONYMOUS = 0x22 };
  const int64_t address = system_call(SYS_MMAP, 0, size, READ_WRITE_EXECUTE, PRIVATE_ANONYMOUS);
  return address < 0 ? 0 : address;
}

static void release(uint64_t address, uint64_t size) {
  system_call(SYS_MUNMAP, address, size, 0, 0);
}

static void move(uint8_t* to, const uint8_t* from, uint64_t size) {
  while (size-- > 0) *to++ = *from++;
}

static uint64_t in_pages(uint64_t bytes) {
  return (bytes + TN_BLOCK_SCRATCH_ALIGNMENT - 1) / TN_BLOCK_SCRATCH_ALIGNMENT *
         TN_BLOCK_SCRATCH_ALIGNMENT;
}

static uint64_t run(const chip_command* command) {
  static _Alignas(128) uint8_t arguments[4096];
  transfer(SYS_READ, (uintptr_t)arguments, command->size);

  const uint64_t dynamic_at = in_pages(command->static_shared_bytes);
  const uint64_t state_at = dynamic_at + in_pages(command->dynamic_shared_bytes);
  const uint64_t bytes = in_pages(state_at + command->thread_state_bytes + 1);
  uint8_t* const scratch = (uint8_t*)allocate(bytes);
  if (!scratch) return CHIP_NO_MEMORY;

  __asm__ volatile("fence.i" ::: "memory");  // The kernel arrived as data.
  tn_block_fault fault;
  const tn_block_status status = ((tn_block_entry)command->entry)(
      arguments, scratch, scratch + dynamic_at, scratch + state_at, 0, command->blocks, &fault);
  release((uintptr_t)scratch, bytes);
  return status;
}

static uint64_t obey(const chip_command* command) {
  switch (command->operation) {
    case CHIP_ALLOCATE:
      return allocate(command->size);
    case CHIP_FREE:
      release(command->to, command->size);
      return 0;
    case CHIP_WRITE:
      transfer(SYS_READ, command->to, command->size);
      return 0;
    case CHIP_READ:
      transfer(SYS_WRITE, command->from, command->size);
      return 0;
    case CHIP_MOVE:
      move((uint8_t*)command->to, (const uint8_t*)command->from, command->size);
      return 0;
    default:
      return run(command);
  }
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker starts a program at this name.
_Noreturn void _start(void) {
  for (;;) {
    chip_command command;
    transfer(SYS_READ, (uintptr_t)&command, sizeof command);
    const uint64_t reply = obey(&command);
    transfer(SYS_WRITE, (uintptr_t)&reply, sizeof reply);
  }
}
