/// \file
/// A CUDA runtime program that hands its own memory, streams and events to Tenon. It computes
/// relu(x * w) * w: CUDA kernels make the inputs and apply the relu, and Tenon multiplies.
#include <algorithm>
#include <cstdio>
#include <cuda_runtime.h>
#include <stdexcept>
#include <vector>

#include <tenon/kernels.hpp>

namespace {

constexpr int n = 256;
constexpr int count = n * n;
constexpr int skipped = 77;

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error{cudaGetErrorString(error)};
}

/// Small integers, whose sums of products are exact in f32.
__host__ __device__ float input(int index, int seed) {
  return static_cast<float>((index * seed + index / n) % 7 - 3);
}

__global__ void generate(float* values, int seed) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  values[index] = input(index, seed);
}

__global__ void relu(float* values) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  values[index] = fmaxf(values[index], 0);
}

std::vector<float> on_gpu() {
  // All that CUDA owns. Tenon only borrows it.
  float* memory = nullptr;
  cudaStream_t inputs_stream = nullptr;
  cudaStream_t main_stream = nullptr;
  cudaEvent_t inputs_ready = nullptr;
  cudaEvent_t result_ready = nullptr;
  check(cudaMalloc(&memory, 4 * count * sizeof(float)));
  check(cudaStreamCreateWithFlags(&inputs_stream, cudaStreamNonBlocking));
  check(cudaStreamCreateWithFlags(&main_stream, cudaStreamNonBlocking));
  check(cudaEventCreate(&inputs_ready));
  check(cudaEventCreate(&result_ready));
  float* const x = memory;
  float* const w = x + count;
  float* const hidden = w + count;
  float* const y = hidden + count;

  std::vector<float> result(count);
  {
    // Tenon numbers GPUs as CUDA does, and shares their primary contexts.
    const tenon::Device device = tenon::select_device("nvidia:0");
    const tenon::Stream stream = tenon::Stream::wrap(device, main_stream);
    const auto matrix = [&](float* pointer) {
      return tenon::TensorView{tenon::Buffer<float>::wrap(device, pointer, count), {n, n}};
    };

    generate<<<n, n, 0, inputs_stream>>>(x, 3);
    generate<<<n, n, 0, inputs_stream>>>(w, 5);
    check(cudaEventRecord(inputs_ready, inputs_stream));

    stream.wait(tenon::Event::wrap(device, inputs_ready));
    tenon::matmul(stream, matrix(x), matrix(w), matrix(hidden));
    relu<<<n, n, 0, main_stream>>>(hidden);
    tenon::matmul(stream, matrix(hidden), matrix(w), matrix(y));
    stream.record(tenon::Event::wrap(device, result_ready));

    check(cudaGetLastError());
    check(cudaEventSynchronize(result_ready));
    check(cudaMemcpy(result.data(), y, count * sizeof(float), cudaMemcpyDeviceToHost));
  }

  // The wrappers are gone, and have destroyed none of these.
  check(cudaEventDestroy(result_ready));
  check(cudaEventDestroy(inputs_ready));
  check(cudaStreamDestroy(main_stream));
  check(cudaStreamDestroy(inputs_stream));
  check(cudaFree(memory));
  return result;
}

std::vector<float> times_w(const std::vector<float>& lhs) {
  std::vector<float> product(count);
  for (int row = 0; row < n; ++row) {
    for (int inner = 0; inner < n; ++inner) {
      for (int column = 0; column < n; ++column) {
        product[row * n + column] += lhs[row * n + inner] * input(inner * n + column, 5);
      }
    }
  }
  return product;
}

std::vector<float> on_host() {
  std::vector<float> x(count);
  for (int index = 0; index < count; ++index) x[index] = input(index, 3);
  std::vector<float> hidden = times_w(x);
  for (float& value : hidden) value = std::max(value, 0.0F);
  return times_w(hidden);
}

}  // namespace

int main() try {
  int gpus = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&gpus); error != cudaSuccess) {
    std::printf("skipped: CUDA finds no GPU (%s)\n", cudaGetErrorString(error));
    return skipped;
  }
  if (on_gpu() != on_host()) throw std::runtime_error{"the GPU's result differs from the host's"};
  std::printf("relu(x * w) * w is right in all %d elements\n", count);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
