#include "core/support/files.hpp"
#include "tests/on_double.hpp"

namespace tenon::nvidia {
namespace {

void check_no_device(const std::string& reason) {
  int found = 0;
  for (const tn_plugin_info* plugin : list_plugins()) {
    if (plugin->name != std::string{"nvidia"}) continue;
    ++found;
    CAPTURE(std::string{plugin->reason});
    CHECK(plugin->state == TN_PLUGIN_NO_DEVICE);
    CHECK(std::string{plugin->reason}.find(reason) != std::string::npos);
  }
  CHECK(found == 1);
  CHECK(std::string{testing::error_of([] { select_device("nvidia"); }).what()}.find(reason) !=
        std::string::npos);
  CHECK(select_device("best").id() == "cpu:0");
}

TEST_CASE("a driver that cannot be loaded hides no other device") {
  // The loader stops at the first file of that name, so this hides a real driver too.
  const TemporaryFolder folder;
  write_file(folder / "libcuda.so.1", "not a library");
  if (!in_own_process("LD_LIBRARY_PATH=" + folder.path())) return;
  check_no_device("libcuda.so.1");
}

TEST_CASE("a driver without a GPU says so") {
  if (!in_own_process()) return;
  control().gpus.clear();
  check_no_device("finds no GPU");
}

TEST_CASE("a driver that lacks a function asks for an update") {
  if (!in_own_process()) return;
  control().missing_function = "cuTensorMapEncodeTiled";
  check_no_device("no cuTensorMapEncodeTiled: update it");
}

TEST_CASE("the toolkit's stub is named as such") {
  if (!in_own_process()) return;
  control().failures["cuGetProcAddress"] = cuda::error_stub_library;
  check_no_device("the toolkit's stub");
}

TEST_CASE("a driver that fails to start gives its cause") {
  if (!in_own_process()) return;
  control().failures["cuInit"] = cuda::error_driver_mismatch;
  check_no_device("restart the machine");
}

TEST_CASE("the driver is not started for the CPU or for a compilation") {
  if (!in_own_process()) return;
  const driver_double::Control& driver = control();
  Stream{select_device("cpu")}.synchronize();
  compile("nvidia:sm_90a", {.text = "TN_KERNEL void nothing() {}"}, "nothing");
  CHECK(driver.calls.empty());
}

TEST_CASE("an older driver gets the PTX and the chips that it knows") {
  if (!in_own_process()) return;
  control().cuda_version = 12060;
  CHECK(select(hopper).info().arch == std::string{"sm_90a+ptx85"});
  CHECK(select(from_the_future).info().arch == std::string{"sm_90+ptx85"});
  CHECK(select(hopper).info().pci_device_id == 0);
}

TEST_CASE("a GPU never gets a target with more shared memory than it has") {
  if (!in_own_process()) return;
  control().cuda_version = 12000;
  control().gpus = {{.sm = 89, .max_shared_bytes = 99 * 1024}};
  CHECK(select_device("nvidia").info().arch == std::string{"sm_86+ptx80"});
}

TEST_CASE("a lost GPU stays lost and spares the others") {
  if (!in_own_process()) return;
  const OnDouble fixture;
  {
    const Stream stream{select(hopper)};
    const Event event{stream.device()};
    stream.record(event);
    control().failures["cuEventSynchronize"] = cuda::error_illegal_address;
    const Error loss = testing::error_of([&] { event.synchronize(); });
    CHECK(loss.status() == TN_ERROR_DEVICE_LOST);
    CHECK(loss.vendor_code() == 700);
    // The double has forgotten its failure, so only Tenon can be repeating it.
    CHECK_FAILS(stream.synchronize(), TN_ERROR_DEVICE_LOST, "a kernel used a bad address");
    CHECK_FAILS(stream.allocate(16), TN_ERROR_DEVICE_LOST, "until the process restarts");
  }
  CHECK_FAILS(Stream{select(hopper)}, TN_ERROR_DEVICE_LOST, "a kernel used a bad address");
  Stream{select(ampere)}.synchronize();
}

TEST_CASE_FIXTURE(OnDouble, "a GPU is described without being opened") {
  const tn_device_info& info = select(hopper).info();
  CHECK(info.name == std::string{"Test double of an sm_90"});
  CHECK(info.arch == std::string{"sm_90a+ptx90"});
  CHECK(info.driver_version == std::string{"CUDA 13.0, libcuda.so.1"});
  CHECK(info.pci_address == std::string{"0000:3b:00.0"});
  CHECK(info.pci_device_id == 0x2330);
  CHECK(info.uuid[15] == 0xd0);
  CHECK(info.kind == TN_DEVICE_DISCRETE);
  CHECK(info.max_shared_bytes == 227 * 1024);
  CHECK(info.max_grid.y == 65535);
  CHECK(!driver.calls.contains("cuDevicePrimaryCtxRetain"));
}

TEST_CASE_FIXTURE(OnDouble, "capabilities follow the chip") {
  const tn_capabilities later = TN_CAN(FP8) | TN_CAN(CLUSTERS) | TN_CAN(BULK_COPY);
  CHECK(select(hopper).can(later | TN_CAN(MATRIX) | TN_CAN(LIVE_PRINT)));
  CHECK(select(ampere).can(TN_CAN(ASYNC_COPY) | TN_CAN(NATIVE_HANDLES)));
  CHECK((select(ampere).info().capabilities & later) == 0);
}

TEST_CASE_FIXTURE(OnDouble, "a chip that LLVM does not know gets the newest portable PTX") {
  CHECK(select(from_the_future).info().arch == std::string{"sm_121+ptx90"});
}

TEST_CASE_FIXTURE(OnDouble, "a GPU that cannot be used is listed with the reason") {
  const auto reason = [](Ordinal ordinal) {
    return std::string{testing::error_of([&] { Stream{select(ordinal)}; }).what()};
  };
  CHECK(select(hopper).plugin().device_count == 5);
  CHECK(reason(turing).find("it is an sm_75, and Tenon needs sm_80") != std::string::npos);
  CHECK(reason(prohibited).find("'prohibited'") != std::string::npos);
}

TEST_CASE_FIXTURE(OnDouble, "a GPU that another process holds is busy until it lets go") {
  driver.failures["cuDevicePrimaryCtxRetain"] = cuda::error_device_unavailable;
  CHECK_FAILS(Stream{select(hopper)}, TN_ERROR_BUSY, "another process");
  Stream{select(hopper)}.synchronize();
}

}  // namespace
}  // namespace tenon::nvidia
