/// \file
/// Compiling for NVIDIA's chips, which needs no driver.
#include <string>

#include <tenon/tenon.hpp>

#include "core/testing/testing.hpp"

extern "C" const tn_source_files nvidia_test_kernels;

namespace tenon::nvidia {
namespace {

std::string ptx_of(const std::string& arch, const std::string& kernel) {
  const Source source = Source::embedded(nvidia_test_kernels, "every_intrinsic.kernel.cpp");
  return compile("nvidia:" + arch, source, kernel).code;
}

void check_has(const std::string& ptx, std::initializer_list<std::string> parts) {
  for (const std::string& part : parts) CHECK_MESSAGE(ptx.find(part) != std::string::npos, part);
}

TEST_CASE("the intrinsics are the hardware's instructions") {
  const std::string ptx = ptx_of("sm_90a", "every_intrinsic");
  check_has(ptx, {".version 8.0",
                  ".target sm_90a",
                  ".maxntid 128",
                  ".minnctapersm 2",
                  "%laneid",
                  "%ntid.z",
                  "%nctaid.y",
                  "barrier.sync",
                  "bar.warp.sync",
                  "shfl.sync.idx",
                  "shfl.sync.bfly",
                  "vote.sync.ballot",
                  "cp.async.cg.shared.global",
                  "cp.async.wait_group \t1",
                  "ex2.approx",
                  "tanh.approx",
                  "cvt.rn.f16x2.f32",
                  "cvt.rn.bf16x2.f32",
                  "satfinite.e4m3x2",
                  "satfinite.e5m2x2",
                  "trap;"});
  CHECK(ptx.find("activemask") == std::string::npos);
}

TEST_CASE("a reference parameter is read in place") {
  CHECK(ptx_of("sm_90a", "look_up").find(".local") == std::string::npos);
}

TEST_CASE("an atomic update keeps its order and its scope") {
  check_has(ptx_of("sm_90a", "publish"), {"fence.acq_rel.sys", "atom.relaxed.sys"});
}

TEST_CASE("a target can name its PTX version") {
  check_has(ptx_of("sm_90a+ptx90", "look_up"), {".version 9.0"});
}

TEST_CASE("an unknown target lists the known ones") {
  CHECK_FAILS(ptx_of("sm_75", "look_up"), TN_ERROR_NOT_FOUND, "sm_80 sm_86");
  CHECK_FAILS(ptx_of("sm_80a", "look_up"), TN_ERROR_NOT_FOUND, "sm_90 sm_90a");
  CHECK_FAILS(ptx_of("sm_90a+", "look_up"), TN_ERROR_NOT_FOUND, "+ptx80 +ptx81");
  CHECK_FAILS(ptx_of("sm_100+ptx80", "look_up"), TN_ERROR_NOT_FOUND, "one of: +ptx86");
}

}  // namespace
}  // namespace tenon::nvidia
