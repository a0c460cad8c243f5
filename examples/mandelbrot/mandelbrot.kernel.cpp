// Each thread iterates a run of pixels at once: a vector register's worth on a CPU.
#include <tenon/device.hpp>

using namespace tenon;

constexpr int lanes = simd_width<f32>;
using Floats = Simd<f32, lanes>;
using Counts = Simd<i32, lanes>;

/// How many steps each point takes to escape, up to `limit`.
TN_INLINE Counts escape_steps(const Complex<Floats>& point, i32 limit) {
  Complex<Floats> z{};
  Counts steps{};
  Mask<lanes> inside = true;
  for (i32 step = 0; step < limit && inside.any(); ++step) {
    z = z * z + point;
    inside &= norm(z) <= 4.0F;
    steps += inside.cast<i32>();
  }
  return steps;
}

// A block takes one row, which runs from -2.25 to 0.75 on the real axis.
TN_KERNEL void mandelbrot(u8* steps, i32 width) {
  const i32 row = block_idx().x;
  const f32 pixel = 3.0F / f32(width);
  const i32 middle_row = grid_dim().x / 2;
  const f32 imaginary = f32(row - middle_row) * pixel;
  for (i32 column = thread_idx().x * lanes; column < width; column += block_dim().x * lanes) {
    const Floats real = Floats::iota(f32(column)) * pixel - 2.25F;
    const Counts counts = escape_steps({real, imaginary}, 255);
    counts.cast<u8>().store(&steps[row * width + column], first_lanes<lanes>(width - column));
  }
}
