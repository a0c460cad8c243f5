#include <tenon/device.hpp>

using namespace tenon;

// ---- The worked examples of CuTe's manual, and what must stay a constant
// ---------------------------

template <typename A, typename B>
constexpr bool same(A /*a*/, B /*b*/) {
  return std::is_same_v<A, B>;
}

static_assert(same(coalesce(Layout{tuple(2_c, tuple(1_c, 6_c)), tuple(1_c, tuple(6_c, 2_c))}),
                   Layout{12_c, 1_c}));

static_assert(same(compose(Layout{tuple(6_c, 2_c), tuple(8_c, 2_c)},
                           Layout{tuple(4_c, 3_c), tuple(3_c, 1_c)}),
                   Layout{tuple(tuple(2_c, 2_c), 3_c), tuple(tuple(24_c, 2_c), 8_c)}));
static_assert(same(compose(Layout{20_c, 2_c}, row_major<5, 4>()),
                   Layout{tuple(5_c, 4_c), tuple(8_c, 2_c)}));
static_assert(same(compose(Layout{tuple(10_c, 2_c), tuple(16_c, 4_c)}, column_major<5, 4>()),
                   Layout{tuple(5_c, tuple(2_c, 2_c)), tuple(16_c, tuple(80_c, 4_c))}));

static_assert(same(complement(Layout{4_c, 1_c}, 24_c), Layout{6_c, 4_c}));
static_assert(same(complement(Layout{6_c, 4_c}, 24_c), Layout{4_c, 1_c}));
static_assert(same(complement(Layout{4_c, 2_c}, 24_c), Layout{tuple(2_c, 3_c), tuple(1_c, 8_c)}));
static_assert(same(complement(Layout{tuple(2_c, 4_c), tuple(1_c, 6_c)}, 24_c), Layout{3_c, 2_c}));
static_assert(same(complement(Layout{tuple(2_c, 2_c), tuple(1_c, 6_c)}, 24_c),
                   Layout{tuple(3_c, 2_c), tuple(2_c, 12_c)}));

constexpr Layout divided{tuple(tuple(2_c, 2_c), tuple(2_c, 3_c)),
                         tuple(tuple(4_c, 1_c), tuple(2_c, 8_c))};
static_assert(same(logical_divide(Layout{tuple(4_c, 2_c, 3_c), tuple(2_c, 1_c, 8_c)},
                                  Layout{4_c, 2_c}),
                   divided));
static_assert(same(logical_product(Layout{tuple(2_c, 2_c), tuple(4_c, 1_c)}, Layout{6_c, 1_c}),
                   divided));

constexpr auto matrices = row_major<8, 6, 5>();
static_assert(same(logical_divide(matrices, tuple(4_c, 2_c)),
                   Layout{tuple(tuple(4_c, 2_c), tuple(2_c, 3_c), 5_c),
                          tuple(tuple(30_c, 120_c), tuple(5_c, 10_c), 1_c)}));
static_assert(same(zipped_divide(matrices, tuple(4_c, 2_c)),
                   Layout{tuple(tuple(4_c, 2_c), tuple(2_c, 3_c, 5_c)),
                          tuple(tuple(30_c, 5_c), tuple(120_c, 10_c, 1_c))}));
static_assert(same(tiled_divide(matrices, tuple(4_c, 2_c)),
                   Layout{tuple(tuple(4_c, 2_c), 2_c, 3_c, 5_c),
                          tuple(tuple(30_c, 5_c), 120_c, 10_c, 1_c)}));
static_assert(same(blocked_product(row_major<2, 5>(), column_major<3, 4>()),
                   Layout{tuple(tuple(2_c, 3_c), tuple(5_c, 4_c)),
                          tuple(tuple(5_c, 10_c), tuple(1_c, 30_c))}));
static_assert(same(raked_product(row_major<2, 5>(), column_major<3, 4>()),
                   Layout{tuple(tuple(3_c, 2_c), tuple(4_c, 5_c)),
                          tuple(tuple(10_c, 5_c), tuple(30_c, 1_c))}));

// Every form of one coordinate.
static_assert(divided(tuple(1, 0), tuple(1, 2)) == 22 && divided(1, 5) == 22 &&
              divided(tuple(1, 5)) == 22 && divided(21) == 22);
static_assert(size(divided) == 24 && cosize(Layout{tuple(3, 2), tuple(-4, 1)}) == 10 &&
              cosize(row_major(0, 7)) == 0);

// A tile of a run-time matrix keeps its constants.
static_assert(same(mode<0>(zipped_divide(row_major(100, 200), tuple(4_c, 8_c))),
                   Layout{tuple(4_c, 8_c), tuple(200, 1_c)}));

// An index times a stride may overflow 32 bits though each fits.
static_assert(row_major(20'000, 131'072)(16'384, 1) == (i64{1} << 31) + 1);
static_assert(row_major<20'000, 131'072>()(16'384, 1) == (i64{1} << 31) + 1);

static_assert(compose(Swizzle<3, 3, 3>{}, row_major<8, 64>())(5, 17) ==
              5 * 64 + (0b010 ^ 0b101) * 8 + 1);
static_assert(cosize(compose(Swizzle<2, 1, 2>{}, row_major<3, 6>())) == 24);

// ---- Index maps of the algebra's results, which the host checks
// -------------------------------------

namespace {

/// Appends a layout's size, and then its offset at each index.
template <typename LayoutType>
void tabulate(i64*& out, LayoutType layout) {
  *out++ = size(layout);
#pragma nounroll
  for (i64 i = 0; i < size(layout); ++i) *out++ = layout(i);
}

void tabulate_algebra(i64* out, auto layout, auto tiler) {
  tabulate(out, layout);
  tabulate(out, tiler);
  tabulate(out, coalesce(layout));
  tabulate(out, compose(layout, tiler));
  tabulate(out, complement(tiler, size(layout)));
  tabulate(out, logical_divide(layout, tiler));
  tabulate(out, logical_product(tiler, row_major<2, 4>()));
}

}  // namespace

TN_KERNEL void run_time_algebra(i64* out, const i64* n) {
  tabulate_algebra(out, Layout{tuple(n[0], tuple(n[1], n[2])), tuple(n[3], tuple(n[4], n[5]))},
                   Layout{tuple(n[6], n[7]), tuple(n[8], n[9])});
}

template <i64... N>
TN_KERNEL void constant_algebra(i64* out, const i64* /*n*/) {
  constexpr auto n = tuple(constant<N>...);
  tabulate_algebra(out,
                   Layout{tuple(get<0>(n), tuple(get<1>(n), get<2>(n))),
                          tuple(get<3>(n), tuple(get<4>(n), get<5>(n)))},
                   Layout{tuple(get<6>(n), get<7>(n)), tuple(get<8>(n), get<9>(n))});
}

/// Takes the odd-numbered values as constants, and the others at run time.
template <i64... N>
TN_KERNEL void mixed_algebra(i64* out, const i64* n) {
  constexpr auto c = tuple(constant<N>...);
  tabulate_algebra(
      out, Layout{tuple(n[0], tuple(get<1>(c), n[2])), tuple(get<3>(c), tuple(n[4], get<5>(c)))},
      Layout{tuple(n[6], get<7>(c)), tuple(n[8], get<9>(c))});
}

TN_KERNEL void swizzled(i64* out) {
  tabulate(out, compose(Swizzle<3, 3, 3>{}, Layout{1024_c, 1_c}));
}
