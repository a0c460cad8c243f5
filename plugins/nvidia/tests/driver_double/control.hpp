/// \file
/// A strict test double of libcuda.so.1. It runs no kernel. It keeps the driver's books, notes each
/// call that breaks the driver's documented rules, and fails when told to. Copies and fills happen
/// as late as a stream allows, and the host cannot follow a device address.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "driver/cuda.hpp"

namespace tenon::nvidia::driver_double {

struct Model {
  int sm = 90;
  int max_shared_bytes = 227 * 1024;
  int compute_mode = 0;
  std::size_t memory_bytes = std::size_t{256} << 20;
};

struct ModuleRequest {
  std::string ptx;
  bool line_tables;
};

struct Launch {
  std::array<unsigned, 3> grid, block, cluster;
  unsigned shared_bytes;
  cuda::Stream stream;
  bool starts_early;
  std::string arguments;  ///< As many bytes as the PTX's `.param` declares.
};

struct TensorMapRequest {
  int type, swizzle;
  cuda::Address address;
  std::vector<std::uint64_t> extents, strides;
  std::vector<std::uint32_t> tile;
};

/// A test may touch it while no call is under way. Functions go by the vendor's names.
struct Control {
  // What it pretends to be.
  int cuda_version = 13000;
  std::vector<Model> gpus;
  std::string missing_function;
  /// Each is returned once, by the next call of that function, which does nothing else.
  std::map<std::string, cuda::Result> failures;
  std::string compiler_error;  ///< If not empty, the log with which the next module is refused.

  // What it saw.
  std::map<std::string, int> calls;
  std::vector<std::string> violations;
  std::map<std::string, int> live;  ///< Objects by kind. A kind with none is absent.
  ModuleRequest last_module;
  Launch last_launch;
  TensorMapRequest last_tensor_map;

  /// For a test that plays an application with driver calls of its own.
  cuda::Api api;
};

/// The library exports a `Control*()` under this name.
inline constexpr const char* control_symbol = "driver_double_control";

}  // namespace tenon::nvidia::driver_double
