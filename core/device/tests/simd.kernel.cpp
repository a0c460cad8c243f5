#include <tenon/device.hpp>

using namespace tenon;

static_assert(sizeof(Simd<bf16, 8>) == 16 && alignof(Simd<f32, 8>) == 32 && sizeof(Mask<4>) == 4);
static_assert(std::is_trivial_v<Simd<f16, 4>> && Simd<f32>::size() == simd_width<f32>);

// Appends one row of N elements for each result. `in` holds a, a spare element, and b.
template <typename T, int N>
TN_KERNEL void operations(T* out, const T* in) {
  using V = Simd<T, N>;
  const auto append = [&](const V& row) {
    row.store(out);
    out += N;
  };
  const V a = V::load_aligned(in);
  const V b = V::load(in + N + 1);
  append(a + b);
  append(3 - a);
  append(a * b);
  append(a / b);
  append(fma(a, 2, b));
  append(select(a < b, -a, abs(b)));
  append(select((a >= 2 && b != 1 && in[0] != 0) || (in[0] == 0 || !(a > b)), V(1), 2));
  append(clamp(min(a, b), 1, max(b, 2)));
  append(V::iota(1));
  append(a.reversed());
  append(a.template rotated<-1>());
  append(a.join(b).template slice<N, 1>());
  append(a.interleave(b).template slice<N>());
  append(a.join(b).even_lanes());
  append(a.join(b).odd_lanes());
  append(a.template shuffle<N - 1, N>(b).product());
  append(a.sum());
  append(a.min());
  append(a.max());
  append((a < b).count());
  append((a < b).any() + 2 * (a < b).all() + 4 * (a == +a).all() + 8 * (a > 9).any());
  append(V::gather(in, 2 * Simd<i32, N>::iota(), a < b, 7));
  V changed = a;
  changed[N - 1] = b[0];
  changed *= 2;
  append(changed);
  b.scatter(out, Simd<i64, N>::iota().reversed(), a < b);
}

template <typename T>
TN_KERNEL void integer_operations(Simd<T, 4>* out, const Simd<T, 4>* in) {
  const auto a = in[0];
  const auto b = in[1];
  const auto shift = b & (8 * sizeof(T) - 1);
  const Simd<T, 4> rows[] = {
      a + b,        a * b,
      a % b,        a << shift,
      a >> shift,   (a & b) ^ (~a | 5),
      {1, 2, 3, 4}, a.template bit_cast<u8>().reversed().template bit_cast<T>()};
  for (const auto& row : rows) *out++ = row;
}

// Thread i copies the first i - 1 elements to its own row. No lane may follow `nowhere`.
template <typename T, int N>
TN_KERNEL void masked(T* loaded, T* stored, const T* in, T* nowhere, const i64* zero) {
  using V = Simd<T, N>;
  const i32 row = thread_idx().x;
  const Mask<N> mask = first_lanes<N>(row - 1);
  const Mask<N> none = first_lanes<N>(*zero);
  V::load(in, mask, V::load(nowhere, none, 9)).store(loaded + row * N);
  V::load(in).store(stored + row * N, mask);
  V::load(in).store(nowhere, none);
  V::gather(nowhere, Simd<i32, N>::iota(), none).scatter(nowhere, Simd<i32, N>::iota(), none);
}

// Neither `large` nor 257 has a value in the lanes' type.
TN_KERNEL void meet_numbers(f32* out, const f32* large) {
  Simd<f16, 2> halves = 1024;
  halves /= *large;
  out[0] = f32(halves[0]);
  out[1] = f32((*large * Simd<f16, 2>{0.25F})[0]);
  out[2] = f32((Simd<bf16, 2>{256} < 257).count());
}

// The shape of a matmul's inner loop.
TN_KERNEL TN_LAUNCH_BOUNDS(1) void accumulate(f32* out, const f32* a, const f16* b, i64 depth) {
  constexpr int width = 2 * simd_width<f32>;
  Simd<f32, width> sums[4]{};
#pragma nounroll
  for (i64 k = 0; k < depth; ++k) {
    const auto row = cast<f32>(Simd<f16, width>::load_aligned(b + k * width));
    for (int i = 0; i < 4; ++i) sums[i] = fma(a[4 * k + i], row, sums[i]);
  }
  for (int i = 0; i < 4; ++i) sums[i].store_aligned(out + i * width);
}

TN_KERNEL TN_LAUNCH_BOUNDS(1) void rectify(Simd<f16, 8>* x) {
  *x = cast<f16>(max(cast<f32>(*x), 0));
}
