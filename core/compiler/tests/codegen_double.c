/// \file
/// A test double of a codegen module, with no LLVM in it. The words in CODEGEN_DOUBLE say what it
/// declares and does.

#include <stdlib.h>
#include <string.h>

#include <tenon/codegen.h>

static int told(const char* word) { return strstr(getenv("CODEGEN_DOUBLE"), word) != NULL; }

static void write_text(tn_sink sink, const char* text) {
  sink.write(sink.context, text, strlen(text));
}

/// Blames the first line of the user's file, once the IR has lines.
static tn_status refuse(const tn_codegen_job* job) {
  const tn_codegen_place place = {"/<tenon>/source/k.cpp", 1, 3};
  job->refuse(job->context, "use fewer stores", &place, strstr(job->ir, "DILocation") != NULL);
  return TN_ERROR_COMPILATION;
}

/// Passes the IR on, with 4321 for the first 1234.
static void edit(const tn_codegen_job* job) {
  const char* ir = job->ir;
  const char* number = strstr(ir, "1234");
  job->output.write(job->output.context, ir, (size_t)(number - ir));
  write_text(job->output, "4321");
  write_text(job->output, number + strlen("1234"));
}

static tn_status generate(const tn_codegen_job* job) {
  if (told("logs")) write_text(job->log, "a word from the double");
  if (told("refuses")) return refuse(job);
  if (told("fails")) return TN_ERROR_COMPILATION;
  if (told("edits")) {
    edit(job);
  } else if (told("babbles")) {
    write_text(job->output, "no IR at all");
  } else if (told("code") && job->wants_assembly) {
    write_text(job->output, job->entry);
  } else if (!told("mute")) {
    job->output.write(job->output.context, job->ir, job->ir_bytes);
  }
  if (told("counts")) job->resources->registers = 77;
  return TN_OK;
}

const tn_codegen_module* tn_codegen_entry(void) {
  static tn_codegen_module module = {.size = sizeof module, .generate = generate};
  module.version = told("later-version") ? TN_CODEGEN_VERSION + 1 : TN_CODEGEN_VERSION;
  module.llvm_major = told("old-llvm") ? 15 : 0;
  module.stage = told("after") ? TN_CODEGEN_AFTER_OPTIMIZATION : TN_CODEGEN_BEFORE_OPTIMIZATION;
  module.input = told("text") ? TN_CODEGEN_FROM_TEXT : TN_CODEGEN_FROM_BITCODE;
  module.output = told("code") ? TN_CODEGEN_TO_CODE : TN_CODEGEN_TO_IR;
  return &module;
}
