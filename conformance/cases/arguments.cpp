/// \file
/// Cases on kernel arguments.
#include <algorithm>
#include <array>
#include <bit>

#include "conformance/cases/case.hpp"
#include "conformance/cases/device/argument_types.hpp"
#include "core/support/names.hpp"

namespace tenon::conformance {
namespace {

template <typename Parameter>
void add_words_case(Suite& suite, const char* name, const char* parameter) {
  const std::string kernel = format("echo_words<{}>", parameter);
  suite.add(
      {.name = name, .rule = "argument-block", .source = "arguments.cpp", .kernels = {kernel}},
      [kernel](Trial& trial) {
        const Parameter words = trial.random<Parameter>(1)[0];
        const auto out = trial.output<u32>(std::size(words.words));
        trial.launch(kernel, {.grid = out.size() / 8, .block = 8}, u8{3}, words, out,
                     u64{40} << 32);
        trial.expect_each(out, "word", [&](size_t index) { return words.words[index] + 43; });
      });
}

template <typename T>
std::string parameter_name() {
  if (dtype_of<T> == TN_DTYPE_OPAQUE) return format("Bytes<{}>", sizeof(T));
  return std::string{dtype_name(dtype_of<T>)};
}

/// The kernel takes these types, `Times` over.
template <size_t Times, typename... Types>
void add_echo_case(Suite& suite, const char* name, tn_capabilities needs = 0) {
  const std::vector<std::string> once{parameter_name<Types>()...};
  const std::string kernel =
      format("echo_bytes<{}>", join(std::vector(Times, join(once, ", ")), ", "));
  suite.add({name, "argument-block", Tier::full, needs, "arguments.cpp", {kernel}},
            [kernel](Trial& trial) {
              const auto bytes = trial.random<u8>(Times * (sizeof(Types) + ...));
              const auto out = trial.output<u8>(bytes.size());
              std::vector<tn_argument> arguments{Argument{out}};
              const u8* next = bytes.data();
              for (size_t time = 0; time < Times; ++time) {
                (arguments.push_back({std::exchange(next, next + sizeof(Types)), sizeof(Types),
                                      TN_ARGUMENT_VALUE, dtype_of<Types>}),
                 ...);
              }
              const tn_launch_shape shape = LaunchShape{}.get();
              check(tn_launch(trial.stream.get(), trial.kernel(kernel).get(), &shape,
                              arguments.data(), arguments.size()));
              trial.expect(out, "argument byte", bytes);
            });
}

}  // namespace

TN_CASE(.name = "arguments.scalars", .rule = "argument-block", .source = "arguments.cpp",
        .kernels = {"echo_scalars"}) {
  // Each has its top bit set, so that the wrong extension shows.
  const i64 wide = std::bit_cast<i64>(trial.random_below(UINT64_MAX) | u64{1} << 63);
  const auto out = trial.output<i64>(10);
  trial.launch("echo_scalars", {}, i8{-101}, wide, u16{50'001}, -1.5F, true, i32{-2'000'000'001},
               u8{201}, out, i16{-30'001}, static_cast<u64>(wide ^ 0x5555), u32{4'000'000'001});
  trial.expect(out, "scalar",
               {-101, wide, 50'001, std::bit_cast<u32>(-1.5F), 1, -2'000'000'001, 201, -30'001,
                wide ^ 0x5555, 4'000'000'001});
}

TN_CASE(.name = "arguments.tail_padding", .rule = "argument-block", .source = "arguments.cpp",
        .kernels = {"echo_short", "echo_padded"}) {
  const auto last = trial.output<i16>(1);
  trial.launch("echo_short", {}, last, i16{-12'345});
  trial.expect(last, [](size_t) { return "a short after a pointer"; }, {-12'345});

  const auto fields = trial.output<i32>(3);
  trial.launch("echo_padded", {}, fields, TailPadded{123'456'789, -7}, i16{-321});
  trial.expect(fields, "field", {123'456'789, -7, -321});
}

TN_CASES() {
  add_words_case<WideWords>(suite, "arguments.wide_struct", "WideWords");
  add_words_case<AlignedWords>(suite, "arguments.aligned_reference", "const AlignedWords&");
  add_words_case<LargestWords>(suite, "arguments.largest", "const LargestWords&");
  add_echo_case<1, f8_e4m3fn, f16, f8_e5m2, bf16, f8_e3m4, Code<TN_DTYPE_I128, std::array<u64, 2>>,
                u8, Code<TN_DTYPE_U256, std::array<u64, 4>>>(suite, "arguments.library_types");
  add_echo_case<1, Bytes<1>, Bytes<3>, u16, Bytes<7>, Bytes<9>, u64, Bytes<17>, Bytes<2>>(
      suite, "arguments.odd_sizes");
  add_echo_case<1, u8, f64, f32, f64>(suite, "arguments.f64", TN_CAN(F64));
  add_echo_case<16, u8, u64, i16, u32>(suite, "arguments.many");
}

TN_CASE(.name = "arguments.nested", .rule = "argument-block", .tier = Tier::full,
        .source = "arguments.cpp", .kernels = {"echo_nested"}) {
  const Nested nested = trial.random<Nested>(1)[0];
  const auto out = trial.output<u64>(5);
  trial.launch("echo_nested", {}, Empty{}, nested, Empty{}, out);
  trial.expect(out, "field",
               {nested.bytes[2], static_cast<u32>(nested.pair[1].number),
                static_cast<u8>(nested.pair[1].letter), nested.half, nested.wide});
}

TN_CASE(.name = "arguments.none", .rule = "argument-block", .tier = Tier::full,
        .source = "arguments.cpp", .kernels = {"take_nothing"}) {
  trial.launch("take_nothing", {.grid = 2});
  trial.stream.synchronize();
  const std::string printed = trial.take_prints();
  trial.require(printed == "ran\nran\n", "two blocks with no arguments printed \"{}\"", printed);
}

TN_CASE(.name = "arguments.private_copy", .rule = "argument-block", .source = "arguments.cpp",
        .kernels = {"change_argument"}) {
  const WideWords words = trial.random<WideWords>(1)[0];
  const auto out = trial.output<u32>(3 * 64);
  trial.launch("change_argument", {.grid = 3, .block = 64}, words, out);
  trial.expect_each(out, "thread", [&](size_t thread) {
    return words.words[thread % 64] + 1 - words.words[63 - thread % 64];
  });
}

TN_CASE(.name = "arguments.null_pointer", .rule = "device-addresses", .source = "arguments.cpp",
        .kernels = {"read_unless_null"}) {
  const auto out = trial.output<u32>(3);
  trial.launch("read_unless_null", {}, nullptr, out.view(0, 1));
  trial.launch("read_unless_null", {}, trial.input<u32>({99}), out.view(1, 1));
  trial.launch("read_unless_null", {}, Buffer<u32>{trial.device, 0}, out.view(2, 1));
  trial.expect(out, "launch", {7, 99, 7});
}

TN_CASE(.name = "arguments.hidden_addresses", .rule = "device-addresses", .source = "arguments.cpp",
        .kernels = {"copy_through_hidden"}) {
  const auto values = trial.random<u32>(100);
  const auto to = trial.output<u32>(100);
  const HiddenAddresses hidden{.from = trial.input(values).address(),
                               .through = trial.input<u64>({to.address()}).address()};
  trial.launch("copy_through_hidden", {.block = 100}, hidden);
  trial.expect(to, "element", values);
}

}  // namespace tenon::conformance
