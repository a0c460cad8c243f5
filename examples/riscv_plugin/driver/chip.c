// Starting the emulator that plays the chip, and talking to the firmware in it.
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "driver/driver.h"

#define EMULATOR "qemu-riscv64"

extern const tn_source_files firmware;

struct tn_plugin_device_s {
  pid_t emulator;
  int link;
  pthread_mutex_t mutex;  ///< The link carries one command at a time.
};

tn_status read_emulator_version(char* version, int capacity) {
  // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant.
  FILE* output = popen(EMULATOR " --version 2>/dev/null", "re");
  const bool found = output && fgets(version, capacity, output);
  if (output) pclose(output);
  if (!found) return host->fail(TN_ERROR_NO_DEVICE, 0, EMULATOR " is missing: install qemu-user");
  version[strcspn(version, "\n")] = '\0';
  return TN_OK;
}

/// Boots the firmware with `link` as its input and output. Returns an `errno`, or 0.
static int boot(int link, pid_t* emulator) {
  const tn_source_file* elf = &firmware.files[0];
  const int image = memfd_create(elf->name, MFD_CLOEXEC);
  if (image < 0) return errno;
  int error = write(image, elf->text, elf->length) == (ssize_t)elf->length ? 0 : ENOSPC;
  if (error == 0) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, link, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, link, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, image, 3);
    char* const arguments[] = {EMULATOR, "/proc/self/fd/3", NULL};
    error = posix_spawnp(emulator, EMULATOR, &files, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&files);
  }
  close(image);
  return error;
}

tn_status power_on(uint32_t index, tn_plugin_device* chip) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return host->fail(TN_ERROR_SYSTEM, errno, "cannot make the link to the chip");
  }
  *chip = malloc(sizeof **chip);
  const int error = *chip ? boot(ends[1], &(*chip)->emulator) : ENOMEM;
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    free(*chip);
    return host->fail(TN_ERROR_SYSTEM, error, "cannot start " EMULATOR);
  }
  (*chip)->link = ends[0];
  pthread_mutex_init(&(*chip)->mutex, NULL);
  return TN_OK;
}

void power_off(tn_plugin_device chip) {
  shutdown(chip->link, SHUT_RDWR);
  close(chip->link);
  waitpid(chip->emulator, NULL, 0);
  pthread_mutex_destroy(&chip->mutex);
  free(chip);
}

typedef enum { TO_CHIP, FROM_CHIP } direction;

static bool transfer(int link, direction way, void* bytes, uint64_t size) {
  for (char* next = bytes; size > 0;) {
    const ssize_t moved =
        way == TO_CHIP ? send(link, next, size, MSG_NOSIGNAL) : recv(link, next, size, 0);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    next += moved;
    size -= moved;
  }
  return true;
}

tn_status ask(tn_plugin_device chip, chip_command command, void* payload, uint64_t* reply) {
  const direction way = command.operation == CHIP_READ ? FROM_CHIP : TO_CHIP;
  uint64_t unwanted;
  pthread_mutex_lock(&chip->mutex);
  const bool answered = transfer(chip->link, TO_CHIP, &command, sizeof command) &&
                        transfer(chip->link, way, payload, payload ? command.size : 0) &&
                        transfer(chip->link, FROM_CHIP, reply ? reply : &unwanted, sizeof *reply);
  pthread_mutex_unlock(&chip->mutex);
  if (answered) return TN_OK;
  return host->fail(TN_ERROR_DEVICE_LOST, 0, "the chip has stopped, as a bad address makes it do");
}

tn_status allocate_on_chip(tn_plugin_device chip, uint64_t size, uint64_t* address) {
  const tn_status status = ask(chip, (chip_command){CHIP_ALLOCATE, .size = size}, NULL, address);
  return status == TN_OK && *address == 0 ? out_of_memory("the chip") : status;
}

void free_on_chip(tn_plugin_device chip, uint64_t address, uint64_t size) {
  ask(chip, (chip_command){CHIP_FREE, .to = address, .size = size}, NULL, NULL);
}
