// Misuse of layouts, tensors, algorithms and printing must not compile, and the first line of the
// error must say what to change.
#include <tenon/tenon.hpp>

#include "core/support/text.hpp"
#include "core/testing/testing.hpp"

namespace tenon::testing {
namespace {

struct Misuse {
  const char* statement;
  const char* advice;
};

// clang-format off
constexpr Misuse misuses[] = {
    {R"(printf("%d %d", n))", "give printf an argument for each conversion"},
    {R"(printf("%d", n, n))", "a conversion for each argument"},
    {R"(printf("%d", 1.5))", "give printf an integer for each of"},
    {R"(printf("%f", n))", "give printf a floating-point number"},
    {R"(printf("%s", p))", "give printf a string for each %s"},
    {R"(printf("%p", n))", "give printf a pointer"},
    {R"(printf("%*d", 1.5, n))", "an integer for each * width"},
    {R"(printf("%n", &n))", "remove %n"},
    {R"(printf("%5", n))", "end each printf conversion"},
    {R"(printf(n > 0 ? "a" : "b"))", "a string literal as its format"},
    {"struct Opaque {}; print(Opaque{})", "define `void print_to("},
    {"0x10_c", "write plain decimal digits"},
    {"Layout{tuple(2, 3), 1}", "one stride for each extent"},
    {"t(1, 2, 3)", "one coordinate for each mode"},
    {"mode<2>(t.layout())", "a mode below the rank"},
    {"compose(row_major<6, 4>(), Layout{3_c, 4_c})", "choose a tiler whose extents and strides divide"},
    {"complement(Layout{tuple(4_c, 2_c), tuple(1_c, 2_c)}, 16_c)", "whose modes do not overlap"},
    {"logical_divide(row_major<8>(), tuple(2_c, 2_c))", "no more modes than the layout has"},
    {"Swizzle<3, 0, 2>{}", "a Shift of at least Bits"},
    {"ArrayTensor<f32, row_major(2, 2)> array", "a layout of constants"},
    {"t.tile<4>(0)", "one extent and one position for each mode"},
    {"t.tile<3, 4>(0, 0)", "choose tile extents that divide the tensor's, or call masked()"},
    {"t.distribute(row_major<8>(), 0)", "the tensor's rank"},
    {"t.distribute(row_major<3, 4>(), 0)", "threads whose extents divide the tensor's"},
    {"t.distribute(Layout{tuple(2_c, 2_c), tuple(1_c, 4_c)}, 0)", "holds each thread once"},
    {"t.vectorize<4>()", "one width for each mode"},
    {"t.vectorize<2, 2>()", "along one mode"},
    {"t.vectorize<4, 1>()", "whose stride is the constant 1"},
    {"Tensor{p, Layout{tuple(2_c, 4_c), tuple(5_c, 1_c)}}.vectorize<1, 4>()", "multiples of the vector width"},
    {"Tensor{p, compose(Swizzle<1, 1, 2>{}, row_major<8>())}.vectorize<4>()", "that the swizzle keeps together"},
    {"t.masked()(0, 0) = 1", "use load() and store()"},
    {"copy(t, t.tile<4, 16>(0, 0))", "tensors of the same extents"},
    {"copy(t, t.slice<0>(0))", "tensors of the same rank"},
    {"copy(t.vectorize<1, 4>(), t)", "vectorize both sides"},
    {"copy(Tensor{static_cast<const f32*>(p), t.layout()}, t)", "a destination comes first"},
    {"async_copy(t, Tensor{&n, t.layout()})", "use copy() to convert"},
    {"elementwise(t, Plus{}, t, t.tile<4, 16>(0, 0))", "the same extents, or an extent of 1"},
    {"elementwise(t, Plus{}, t, t.slice<0>(0))", "the same rank"},
    {"elementwise(t, Plus{}, t, 1.0F)", "capture a number in the function"},
    {"elementwise(t, Plus{}, t, t.masked())", "pass the whole tensor"},
    {"elementwise(t, [](f32 x) { return x; }, t)", "one `auto` parameter for each input"},
    {"reduce<1>(t, t, 0, Plus{})", "a floating-point identity"},
    {"reduce<2>(t, t, 0.0F, Plus{})", "an axis from 0 to"},
    {"reduce<1>(t.slice<1>(0), t, 0.0F, Plus{})", "with an extent of 1 along the axis"},
    {"reduce<1>(t.tile<4, 1>(0, 0), t, 0.0F, Plus{})", "the same extents"},
    {"reduce<1>(t, t, 0.0F, [](f32 x, f32 y) { return x + y; })", "make combine take two `auto`"},
};
// clang-format on

Error compile(const char* statement) {
  const std::string text = format(R"(#include <tenon/device.hpp>
using namespace tenon;
TN_KERNEL void misuse(f32* p, i32 n) {{
  const Tensor t{{p, row_major<8, 16>()}};
  {};
}})",
                                  statement);
  return error_of([&] { Module{select_device(device_selector()), text}.kernel("misuse"); });
}

TEST_CASE("the frame around each misuse compiles") {
  CHECK(compile("t(0, 0) = n").status() == TN_OK);
}

TEST_CASE("the first line of the error says what to change") {
  for (const auto& [statement, advice] : misuses) {
    const Error error = compile(statement);
    const std::string message = error.what();
    INFO(std::string{statement}, "\n", message.substr(0, 1000));
    CHECK(error.status() == TN_ERROR_COMPILATION);
    CHECK(split(message, '\n')[0].find(advice) != std::string_view::npos);
  }
}

}  // namespace
}  // namespace tenon::testing
