/// \file
/// Errors and warnings about a kernel's source, whichever stage finds them.
#pragma once

#include <exception>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tenon::compiler {

class SourceTree;

/// A position in a file of the `SourceTree`. The file is empty where it is not known.
struct Place {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

struct Remark {
  Place place;
  std::string message;
};

struct Diagnostic {
  bool is_error = true;
  Remark cause;
  std::vector<Remark> notes;  ///< Where they trace calls or instantiations, innermost first.
};

/// An error in code that was inlined. `frames` are its place and its callers', innermost first.
Diagnostic diagnose(std::string message, std::span<const Place> frames);

bool has_error(std::span<const Diagnostic> diagnostics);

/// The errors, or the warnings if there is no error. The first line of each holds its message and
/// the nearest line that the user wrote, even where the cause lies in a library header.
std::string render(std::span<const Diagnostic> diagnostics, SourceTree& files);

/// Thrown for a kernel that is valid C++, and that no device could run.
class Refusal : public std::exception {
 public:
  explicit Refusal(Diagnostic reason) : diagnostic{std::move(reason)} {}
  const char* what() const noexcept override { return diagnostic.cause.message.c_str(); }

  Diagnostic diagnostic;
};

}  // namespace tenon::compiler
