/// \file
/// Defects in the intrinsics table. Each makes a new target, for which kernels compile anew.
#include "variant.hpp"

namespace tenon::faulty {
namespace {

constexpr const char* finite_math[] = {"-menable-no-nans", "-menable-no-infs", nullptr};
constexpr const char* fast_math[] = {"-mreassociate", "-fno-signed-zeros", "-freciprocal-math",
                                     nullptr};

constexpr Variant intrinsic_variants[] = {
    {"bf16_truncates", "convert.bf16",
     [](Double& it) { it.rows = {{TN_INTRINSIC_PACK_BF16, "wrong::truncate_to_bf16"}}; }},
    {"bf16_nan_becomes_infinity", "convert.bf16",
     [](Double& it) { it.rows = {{TN_INTRINSIC_PACK_BF16, "wrong::round_even_nan_to_bf16"}}; }},
    {"bf16_high_half_lost", "convert.bf16",
     [](Double& it) { it.rows = {{TN_INTRINSIC_PACK_BF16, "wrong::pack_low_bf16_twice"}}; }},
    {"bf16_instruction_missing", "convert.bf16",
     [](Double& it) { it.rows = {{TN_INTRINSIC_PACK_BF16, "wrong::undefined_pack"}}; }},
    {"f16_subnormals_flushed", "convert.f16",
     [](Double& it) { it.rows = {{TN_INTRINSIC_UNPACK_F16, "wrong::flush_f16"}}; }},
    {"e4m3_has_no_nan", "convert.f8_e4m3fn",
     [](Double& it) {
       it.rows = {{TN_INTRINSIC_UNPACK_E4M3FN, "wrong::unpack_e4m3_without_nan"}};
     }},
    {"lane_id_is_thread_x", "warp.lanes",
     [](Double& it) { it.rows = {{TN_INTRINSIC_LANE_ID, "wrong::thread_x"}}; }},
    {"grid_dim_z_is_one", "launch.indices",
     [](Double& it) { it.rows = {{TN_INTRINSIC_GRID_DIM_Z, "wrong::one"}}; }},
    {"rsqrt_too_rough", "numbers.fast_math",
     [](Double& it) { it.rows = {{TN_INTRINSIC_FAST_RSQRT, "wrong::rough_rsqrt"}}; }},
    {"async_copy_does_not_zero", "shared.async_copy",
     [](Double& it) {
       it.rows = {{TN_INTRINSIC_ASYNC_COPY_16, "wrong::copy_without_zeros"},
                  {TN_INTRINSIC_ASYNC_COMMIT, "wrong::nothing"},
                  {TN_INTRINSIC_ASYNC_WAIT, "wrong::nothing"}};
     }},
    {"barrier_does_nothing", "barrier.shared",
     [](Double& it) { it.miscompilation = "-DLOSE_BARRIERS"; }},
    {"shared_is_private", "shared.static", [](Double& it) { it.miscompilation = "-DUNSHARE"; }},
    {"dynamic_shared_aligned_to_16", "shared.dynamic",
     [](Double& it) { it.miscompilation = "-DMISALIGN_SHARED"; }},
    {"atomic_add_gives_new_value", "atomics.u32",
     [](Double& it) { it.miscompilation = "-DADD_THEN_FETCH"; }},
    {"atomic_min_always_signed", "atomics.u32",
     [](Double& it) { it.miscompilation = "-DSIGNED_MIN"; }},
    {"compiles_with_fast_math", "math.exp.f32",
     [](Double& it) {
       it.edit_target = [](tn_target& target) { target.clang_options = fast_math; };
     }},
    {"assumes_finite_math", "numbers.f32",
     [](Double& it) {
       it.edit_target = [](tn_target& target) { target.clang_options = finite_math; };
     }},
};

}  // namespace

const std::span<const Variant> intrinsic_defects = intrinsic_variants;

}  // namespace tenon::faulty
