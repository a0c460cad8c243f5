// Puts a kernel in the chip's memory. A kernel is an ELF shared library with nothing undefined, so
// loading is laying out its sections, and adding its address to the pointers in them.
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "driver/driver.h"

typedef struct elf_file {
  const char* bytes;
  const Elf64_Shdr* sections;
  const Elf64_Shdr* sections_end;
} elf_file;

static tn_status refuse(const char* reason) {
  return host->fail(TN_ERROR_INVALID_ARGUMENT, 0, reason);
}

static uint64_t loaded_size(const elf_file* file) {
  uint64_t size = 0;
  for (const Elf64_Shdr* section = file->sections; section != file->sections_end; ++section) {
    const uint64_t end = section->sh_addr + section->sh_size;
    if ((section->sh_flags & SHF_ALLOC) && end > size) size = end;
  }
  return size;
}

/// The symbol's offset in the loaded image, or 0.
static uint64_t find_symbol(const elf_file* file, const char* name) {
  for (const Elf64_Shdr* section = file->sections; section != file->sections_end; ++section) {
    if (section->sh_type != SHT_DYNSYM) continue;
    const char* names = file->bytes + file->sections[section->sh_link].sh_offset;
    const Elf64_Sym* symbols = (const Elf64_Sym*)(file->bytes + section->sh_offset);
    for (uint64_t i = 0; i < section->sh_size / sizeof *symbols; ++i) {
      if (strcmp(names + symbols[i].st_name, name) == 0) return symbols[i].st_value;
    }
  }
  return 0;
}

static void lay_out(const elf_file* file, char* image) {
  for (const Elf64_Shdr* section = file->sections; section != file->sections_end; ++section) {
    if (!(section->sh_flags & SHF_ALLOC) || section->sh_type == SHT_NOBITS) continue;
    memcpy(image + section->sh_addr, file->bytes + section->sh_offset, section->sh_size);
  }
}

static tn_status relocate(const elf_file* file, char* image, uint64_t address) {
  for (const Elf64_Shdr* section = file->sections; section != file->sections_end; ++section) {
    if (section->sh_type != SHT_RELA) continue;
    const Elf64_Rela* rows = (const Elf64_Rela*)(file->bytes + section->sh_offset);
    for (uint64_t i = 0; i < section->sh_size / sizeof *rows; ++i) {
      if (ELF64_R_TYPE(rows[i].r_info) != R_RISCV_RELATIVE) {
        return refuse("the binary has a relocation that is not R_RISCV_RELATIVE");
      }
      const uint64_t pointer = address + rows[i].r_addend;
      memcpy(image + rows[i].r_offset, &pointer, sizeof pointer);
    }
  }
  return TN_OK;
}

static tn_status upload(tn_plugin_device chip, const elf_file* file, const chip_program* program) {
  char* image = calloc(1, program->size);
  if (!image) return out_of_memory("the host");
  lay_out(file, image);
  tn_status status = relocate(file, image, program->address);
  const chip_command write = {CHIP_WRITE, .to = program->address, .size = program->size};
  if (status == TN_OK) status = ask(chip, write, image, NULL);
  free(image);
  return status;
}

tn_status load_program(tn_plugin_device chip, const tn_binary* binary, chip_program* program) {
  const Elf64_Ehdr* header = binary->bytes;
  if (binary->count < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_machine != EM_RISCV ||
      header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) > binary->count) {
    return refuse("the binary is not a whole ELF file for RISC-V");
  }
  const Elf64_Shdr* sections = (const Elf64_Shdr*)((const char*)header + header->e_shoff);
  const elf_file file = {binary->bytes, sections, sections + header->e_shnum};
  const uint64_t entry = find_symbol(&file, binary->entry);
  if (entry == 0) return refuse("the binary lacks its entry");

  program->size = loaded_size(&file);
  tn_status status = allocate_on_chip(chip, program->size, &program->address);
  if (status != TN_OK) return status;
  program->entry = program->address + entry;
  status = upload(chip, &file, program);
  if (status != TN_OK) free_on_chip(chip, program->address, program->size);
  return status;
}
