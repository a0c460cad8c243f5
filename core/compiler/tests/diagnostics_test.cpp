#include <tenon/tenon.hpp>

#include "core/testing/testing.hpp"

namespace tenon {
namespace {

/// Line 1 is the include, so `body` starts on line 2.
Error error_in(const std::string& body, const std::string& kernel = "k") {
  static constexpr std::string_view bad_header = "\nint broken = ;\n";
  static constexpr tn_source_file header{"bad.hpp", bad_header.data(), bad_header.size()};
  const Source source{"#include <tenon/device.hpp>\n" + body, "user.cpp", {&header, 1}};
  return testing::error_of([&] { compile("cpu:native", source, kernel); });
}

std::string first_line(const Error& error) {
  const std::string message = error.what();
  return message.substr(0, message.find('\n'));
}

TEST_CASE("an error's first line has the user's line, and says what to change") {
  struct Misuse {
    const char* source;
    const char* place;
    const char* advice;
  };
  const Misuse misuses[]{
      {"#include \"bad.hpp\"\nTN_KERNEL void k() {}", "bad.hpp:2:", "expected expression"},
      {"#warning first\nTN_KERNEL void k() { x; }", "user.cpp:3:", "undeclared identifier 'x'"},
      {"TN_KERNEL void k() {\n", "user.cpp:2:", "expected '}'"},
      {"#include <vector>\n", "user.cpp:2:", "'vector' file not found"},
      {"TN_KERNEL void k(short* p) {\ntenon::atomic_add(p, 1); }",
       "user.cpp:3:", "error: use an atomic on a 32- or 64-bit"},
      {"int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }\n"
       "TN_KERNEL void k(int* p) { *p = f(*p); }",
       "user.cpp:3:", "rewrite `f(int)` with a loop"},
      {"int g(int); int f(int n) { return n ? g(n - 1) : 7; } int g(int n) { return f(n) / f(n / "
       "2); }\n"
       "TN_KERNEL void k(int* p) { *p = f(*p); }",
       "user.cpp:", "no recursion"},
      {"TN_KERNEL void k(void (**f)()) {\n(*f)(); }", "user.cpp:3:", "indirect"},
      {"int total;\nTN_KERNEL void k(int* p) { *p = total; }",
       "user.cpp:3:", "make `total` constexpr or TN_SHARED"},
      {"TN_KERNEL void k(int* p) {\nstatic int calls; *p = ++calls; }", "user.cpp:3:", "mutable"},
      {"extern const int n;\nTN_KERNEL void k(int* p) { *p = n; }", "user.cpp:3:", "define `n`"},
      {"extern \"C\" int puts(const char*);\nTN_KERNEL void k() { puts(\"\"); }",
       "user.cpp:3:", "define `puts` in the source, or call it on the host"},
      {"TN_KERNEL void k(int** p) {\n*p = new int; }", "user.cpp:3:", "operator new"},
      {"TN_KERNEL void k(float* p) {\n*p = __builtin_sinf(*p); }", "user.cpp:3:", "tenon::exp"},
      {"TN_KERNEL void k(unsigned* p) {\n*p = tenon::intrinsic::shuffle(*p, 0); }",
       "user.cpp:3:", "test `intrinsic::has_shuffle` first"},
      {"TN_KERNEL void k(int* p) {\nTN_SHARED int t[1 << 24]; t[p[0]] = 1; *p = t[p[1]]; }",
       "user.cpp:2:", "use less shared memory"},
      {"TN_KERNEL void k(int n) {\nint a[n]; }", "user.cpp:3:", "variable length"},
      {"TN_KERNEL int k() { return 1; }", "user.cpp:2:", "return `void`"},
      {"TN_KERNEL void k(\nint& n) {}", "user.cpp:3:", "`const` reference"},
      {"struct S { ~S(); };\nTN_KERNEL void k(S s) {}", "user.cpp:3:", "trivially copyable"},
      {"struct S { long double x[2]; };\nTN_KERNEL void k(S s) {}",
       "user.cpp:3:", "replace `long double`"},
      {"struct alignas(256) S {};\nTN_KERNEL void k(S s) {}", "user.cpp:3:", "at most 128"},
      {"struct S { char x[4057]; };\nTN_KERNEL void k(S s) {}", "user.cpp:3:", "in a buffer"},
      {"TN_KERNEL TN_LAUNCH_BOUNDS(0) void k() {}", "user.cpp:2:", "positive integers"},
      {"TN_KERNEL TN_LAUNCH_BOUNDS(1 << 20) void k() {}", "user.cpp:2:", "lower TN_LAUNCH_BOUNDS"},
  };
  for (const Misuse& misuse : misuses) {
    const Error error = error_in(misuse.source);
    const std::string message = error.what();
    CAPTURE(message);
    CAPTURE(std::string{misuse.source});
    CHECK(error.status() == TN_ERROR_COMPILATION);
    CHECK(first_line(error).starts_with(misuse.place));
    CHECK(first_line(error).find(misuse.advice) != std::string::npos);
  }
}

TEST_CASE("what optimisation removes is no error") {
  const char* const sources[]{
      "int unused; int host(); int f(int n) { return f(n) + host() + unused++; }\n"
      "TN_KERNEL void k() { if (tenon::warp_size > 64) f(1); }",
      "int one() { return 1; } int two() { return 2; } constexpr int (*table[])(){one, two};\n"
      "TN_KERNEL void k(int* p) { for (int i = 0; i < 2; ++i) p[i] = table[i](); }",
      "struct S { char x[4056]; }; TN_KERNEL void k(S s) {}",
  };
  for (const char* source : sources) CHECK(std::string{error_in(source).what()} == "no error");
}

TEST_CASE("a name that is no kernel lists those that are") {
  const std::string source =
      "void helper() {} int variable;\n"
      "template <typename T, int N> TN_KERNEL void fill(T* p) { *p = T::missing; }\n"
      "namespace inner { TN_KERNEL void clear() {} }\n";
  for (const std::string name : {"fil", "clear", "helper", "variable", "fill", "fill<1>", "a b)"}) {
    const Error error = error_in(source, name);
    CHECK(error.status() == TN_ERROR_NOT_FOUND);
    CHECK(first_line(error) ==
          "error: user.cpp has no kernel `" + name + "`; its kernels are fill<T, N>, inner::clear");
  }
  for (const auto& [name, note] : {std::pair{"fil", "did you mean 'fill'?"},
                                   {"variable", "note: it is not a free function"},
                                   {"fill", "note: a template needs arguments that fit it"},
                                   {"fill<1>", "note: a template needs arguments that fit it"}}) {
    CHECK(std::string{error_in(source, name).what()}.find(note) != std::string::npos);
  }
  CHECK(error_in(source, "").status() == TN_ERROR_NOT_FOUND);
  CHECK(first_line(error_in("")).ends_with("mark one with TN_KERNEL"));
  CHECK(first_line(error_in(source, "fill<int, 1>")).starts_with("user.cpp:3:"));
}

}  // namespace
}  // namespace tenon
