/// \file
/// Written by scripts/derive_math_constants.py: change that, and run it again.
#pragma once

#include <tenon/device/scalar.hpp>

namespace tenon::detail {

// Constants are sums of parts, largest first. Polynomials have their lowest power first.
template <typename T>
struct MathConstants;

template <>
struct MathConstants<f32> {
  static constexpr f32 ln2[] = {0x1.62e43p-1F, -0x1.05c61p-29F};
  static constexpr f32 log2_e[] = {0x1.715476p+0F, 0x1.4ae0cp-26F};
  static constexpr f32 two_thirds[] = {0x1.555556p-1F, -0x1.555556p-26F};
  static constexpr f32 half_pi[] = {0x1.921fb6p+0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};

  // (e^x - 1 - x) / x^2, from -0.347 to 0.347.
  static constexpr f32 exp[] = {0x1.fffff8p-2F, 0x1.55548ep-3F, 0x1.555b5ep-5F, 0x1.123c28p-7F,
                                0x1.687a68p-10F};

  // (2^x - 1) / x, from -0.5 to 0.5.
  static constexpr f32 exp2[] = {0x1.62e43p-1F,  0x1.ebfbdcp-3F,  0x1.c6aed6p-5F,
                                 0x1.3b2cc4p-7F, 0x1.5f44dcp-10F, 0x1.4258d8p-13F};

  // (log(1 + x) - x) / x^2, from -0.293 to 0.414.
  static constexpr f32 log[] = {-0x1.fffff8p-2F, 0x1.555558p-2F, -0x1.000422p-2F,
                                0x1.999fc2p-3F,  -0x1.5424ep-3F, 0x1.22bf86p-3F,
                                -0x1.0f9b0cp-3F, 0x1.068b2ap-3F, -0x1.321a4cp-4F};

  // (2 atanh(s) - 2 s - 2 s^3 / 3) / s^5 at x = s^2, from 0 to 0.0294.
  static constexpr f32 atanh[] = {0x1.999a02p-2F, 0x1.245194p-2F, 0x1.dfc736p-3F};

  // (sin(r) - r) / r^3 at x = r^2, from 0 to 0.629.
  static constexpr f32 sin[] = {-0x1.555544p-3F, 0x1.1106b8p-7F, -0x1.99195cp-13F};

  // (cos(r) - 1) / r^2 at x = r^2, from 0 to 0.629.
  static constexpr f32 cos[] = {-0x1p-1F, 0x1.55553ap-5F, -0x1.6c0738p-10F, 0x1.98ec96p-16F};

  // (tanh(r) - r) / r^3 at x = r^2, from 0 to 0.391.
  static constexpr f32 tanh[] = {-0x1.555532p-2F, 0x1.1106d6p-3F, -0x1.b83322p-5F, 0x1.51f0fp-6F,
                                 -0x1.7507acp-8F};

  // (erf(r) - r) / r at x = r^2, from 0 to 1.
  static constexpr f32 erf[] = {0x1.06eba8p-3F, -0x1.81273ep-2F,  0x1.ce2cfp-4F,  -0x1.b7f88cp-6F,
                                0x1.5401dcp-8F, -0x1.a3dc18p-11F, 0x1.49234ep-14F};

  // log2(1 - erf(1 + x)), from 0 to 3.
  static constexpr f32 erf_tail[] = {-0x1.558eaep+1F, -0x1.e752bep+1F, -0x1.376d9cp+0F,
                                     -0x1.e4f564p-5F, 0x1.ab302p-7F,   -0x1.b4c462p-10F};

  // (2^x - 1) / x, from 0 to 1.
  static constexpr f32 fast_exp2[] = {0x1.62e4bcp-1F, 0x1.ebdb3p-3F, 0x1.c91e04p-5F, 0x1.277576p-7F,
                                      0x1.e97886p-10F};
};

template <>
struct MathConstants<f64> {
  static constexpr f64 ln2[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
  static constexpr f64 log2_e[] = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
  static constexpr f64 two_thirds[] = {0x1.5555555555555p-1, 0x1.5555555555555p-55};
  static constexpr f64 half_pi[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                    -0x1.f1976b7ed8fbcp-110};

  // (e^x - 1 - x) / x^2, from -0.347 to 0.347.
  static constexpr f64 exp[] = {0x1.000000000000cp-1,  0x1.5555555555512p-3,  0x1.5555555550006p-5,
                                0x1.1111111121d26p-7,  0x1.6c16c185a83adp-10, 0x1.a01a0149ad5adp-13,
                                0x1.a0199698cfb78p-16, 0x1.71dee06dbcf9dp-19, 0x1.28b0437e9745ep-22,
                                0x1.adeb4ac14afbep-26};

  // (2^x - 1) / x, from -0.5 to 0.5.
  static constexpr f64 exp2[] = {
      0x1.62e42fefa39efp-1,  0x1.ebfbdff82c5a5p-3,  0x1.c6b08d7049f9ap-5,  0x1.3b2ab6fba003cp-7,
      0x1.5d87fe78d8b25p-10, 0x1.4309130efd703p-13, 0x1.ffcbfb7be98cep-17, 0x1.62bfc74e00e6p-20,
      0x1.b526d06f03cc6p-24, 0x1.e61bc8c752284p-28, 0x1.e729e73834a78p-32};

  // (log(1 + x) - x) / x^2, from -0.293 to 0.414.
  static constexpr f64 log[] = {
      -0x1.0000000000004p-1, 0x1.555555555550fp-2, -0x1.fffffffffdbfbp-3, 0x1.99999999a3b1cp-3,
      -0x1.55555556f30f2p-3, 0x1.24924921422c6p-3, -0x1.fffffeefc5803p-4, 0x1.c71c724c46aa1p-4,
      -0x1.9999ca1aa15b8p-4, 0x1.745d36cd0fd77p-4, -0x1.55505414fea88p-4, 0x1.3b0bce21b85b5p-4,
      -0x1.24dedfcd00e0ep-4, 0x1.11cdc99fec33bp-4, -0x1.fb2e56afcc5a1p-5, 0x1.d018848b5e412p-5,
      -0x1.d3071beda3ac2p-5, 0x1.0b4b3913e85f1p-4, -0x1.e6a1d1ea478f3p-5, 0x1.a3e17b8aa759ap-6};

  // (2 atanh(s) - 2 s - 2 s^3 / 3) / s^5 at x = s^2, from 0 to 0.0294.
  static constexpr f64 atanh[] = {0x1.9999999999b45p-2, 0x1.2492492455bf6p-2, 0x1.c71c722fee9f1p-3,
                                  0x1.745ce91e43475p-3, 0x1.3b1f0c1a55e38p-3, 0x1.0f7d3e84d2507p-3,
                                  0x1.0e598c6bfe191p-3};

  // (sin(r) - r) / r^3 at x = r^2, from 0 to 0.629.
  static constexpr f64 sin[] = {-0x1.5555555555546p-3,  0x1.111111110f4a2p-7,
                                -0x1.a01a019b99177p-13, 0x1.71de351062391p-19,
                                -0x1.ae5e15d2ecd9ap-26, 0x1.5d7bc4e984fa1p-33};

  // (cos(r) - 1) / r^2 at x = r^2, from 0 to 0.629.
  static constexpr f64 cos[] = {-0x1p-1,
                                0x1.5555555555535p-5,
                                -0x1.6c16c16c135cbp-10,
                                0x1.a01a019ab7c27p-16,
                                -0x1.27e4f6e0824abp-22,
                                0x1.1ee93ddc1ab0fp-29,
                                -0x1.8f5e526356827p-37};

  // (tanh(r) - r) / r^3 at x = r^2, from 0 to 0.391.
  static constexpr f64 tanh[] = {
      -0x1.55555555554f9p-2,  0x1.111111110a7dap-3,  -0x1.ba1ba1b4d59cp-5,   0x1.664f47733d4acp-6,
      -0x1.226e1579da639p-7,  0x1.d6cf13b718ed1p-9,  -0x1.7d67e3b914372p-10, 0x1.33618ac846928p-11,
      -0x1.df3350795dbeep-13, 0x1.43484268f6025p-14, -0x1.0d20bd00e7daep-16};

  // (erf(r) - r) / r at x = r^2, from 0 to 1.
  static constexpr f64 erf[] = {
      0x1.06eba8214db68p-3,  -0x1.812746b0379bcp-2,  0x1.ce2f21a040cb5p-4,  -0x1.b82ce311f9202p-6,
      0x1.565bccf8fd727p-8,  -0x1.c02db03742681p-11, 0x1.f9a2ba119ff7cp-14, -0x1.f4ca44b024ea2p-17,
      0x1.b97f80a4e12a4p-20, -0x1.5c053af87571ep-23, 0x1.d70e34cc01c0bp-27, -0x1.ab8923d8184f4p-31};

  // log2(1 - erf(1 + x)), from 0 to 5.
  static constexpr f64 erf_tail[] = {
      -0x1.558eada6637f4p+1,  -0x1.e75328fe78b6fp+1,  -0x1.37627e9b6288dp+0,
      -0x1.eb313678ebdf5p-5,  0x1.da5761e6f5c61p-7,   -0x1.7603a381f69fbp-9,
      0x1.66fad74fc806bp-12,  0x1.3ed3cbc397b53p-15,  -0x1.4a4addef1b236p-15,
      0x1.da69c7bf60e92p-17,  -0x1.b5fa83b2513c7p-19, 0x1.d1ee0d9a3290cp-22,
      0x1.39f5bb6be54a7p-27,  -0x1.4bce3fa58d492p-26, 0x1.3481dc29fc1c3p-28,
      -0x1.17b528208038cp-31, 0x1.acd510d9853bp-36};
};

// The bits of 2 / pi, most significant first. The first word is its integer part.
inline constexpr u64 two_over_pi_words[] = {
    0x0000000000000000, 0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041,
    0xFE5163ABDEBBC561, 0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E,
    0xE88235F52EBB4484, 0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B,
    0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D,
    0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB};

}  // namespace tenon::detail
