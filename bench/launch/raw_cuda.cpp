#include "bench/launch/raw_cuda.hpp"

#include <cstring>
#include <string_view>

namespace tenon::bench {
namespace {

cuda::Api load_api(const platform::Library& library) {
  auto* const lookup = library.function<cuda::Lookup>("cuGetProcAddress_v2");
  cuda::Api api;
  int outcome = 0;
  // The plugin has found them all already.
#define TN_RESOLVE(name, vendor_name, version, ...)                           \
  lookup(#vendor_name, reinterpret_cast<void**>(&api.name.function), version, \
         cuda::lookup_legacy_stream, &outcome);
  TN_CUDA_FUNCTIONS(TN_RESOLVE)
#undef TN_RESOLVE
  return api;
}

std::string entry_of(const std::string& ptx) {
  constexpr std::string_view directive = ".entry ";
  const std::size_t start = ptx.find(directive) + directive.size();
  return ptx.substr(start, ptx.find('(', start) - start);
}

}  // namespace

RawCudaKernel::RawCudaKernel(const Stream& stream, const Source& source, const Kernel& kernel)
    : api_{load_api(library_)},
      kernel_{kernel},
      stream_{static_cast<cuda::Stream>(stream.native())} {
  const Device device = stream.device();
  const std::string ptx =
      compile(std::string{"nvidia:"} + device.info().arch, source, kernel.name()).code;
  const std::string id = device.id();
  call(api_.device_get, &gpu_, std::stoi(id.substr(id.find(':') + 1)));
  call(api_.context_retain, &context_, gpu_);
  in_context([&] {
    call(api_.module_load, &module_, ptx.c_str(), 0, nullptr, nullptr);
    call(api_.module_function, &function_, module_, entry_of(ptx).c_str());
  });
}

RawCudaKernel::~RawCudaKernel() {
  api_.context_push.function(context_);
  api_.module_unload.function(module_);
  api_.context_pop.function(&context_);
  api_.context_release.function(gpu_);
}

void RawCudaKernel::set_argument(std::size_t index, const void* value) {
  const tn_parameter& parameter = *kernel_.parameters()[index];
  std::memcpy(arguments_.data() + parameter.offset, value, parameter.bytes);
}

}  // namespace tenon::bench
