/// \file
/// The one definition of an operation, from which the C API, `tenon op` and the reference derive.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/registry/candidate.hpp"
#include "kernels/registry/layout.hpp"

namespace tenon::kernels {

/// A call whose operands and attributes agree with the definition in number, name and kind. It
/// points into the `tn_call`, so a runner copies what it needs.
struct Request {
  /// As given, or else the default. A real one that was given as an integer stays exact, and keeps
  /// the kind TN_ATTRIBUTE_INTEGER.
  const tn_attribute& attribute(std::string_view name) const;

  std::vector<Layout> inputs;
  std::vector<Layout> outputs;  ///< Empty while their types are inferred.
  std::vector<tn_attribute> attributes;
  std::string_view candidate;
};

/// Queues the work, given the address of element (0, 0, ...) of each input and then each output.
/// That of an empty or absent tensor is 0.
using Runner = std::function<void(const Stream&, std::span<const std::uint64_t>)>;

/// A device address as a launch argument, for a pointer of any type. It refers to `address`.
inline tn_argument pointer_argument(const std::uint64_t& address) {
  return {&address, sizeof address, TN_ARGUMENT_ADDRESS, TN_DTYPE_OPAQUE};
}

struct Prepared {
  const char* candidate;
  double arithmetic;  ///< For `tn_plan_info`.
  Runner run;
};

struct Operation {
  struct Operand {
    const char* name;
    const char* meaning;
    tn_arity arity = TN_ARITY_ONE;
  };

  struct Attribute {
    const char* name;
    tn_attribute_kind kind;
    const char* meaning;
    std::optional<tn_attribute> default_value;
  };

  const char* name;
  const char* summary;
  const char* details;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<Attribute> attributes;
  std::vector<tn_candidate_info> candidates;
  /// Whether an output may be one of the inputs itself, element for element.
  bool works_in_place = false;
  /// The shape rule. It throws for inputs or attributes that it does not take, naming them.
  std::vector<TensorType> (*infer)(const Request&);
  /// Sees only requests that `infer` took, whose outputs have its types and are not all empty.
  Prepared (*prepare)(const Request&, const CertifiedDevice&);
};

template <typename Problem>
std::vector<tn_candidate_info> describe(std::span<const Candidate<Problem>* const> candidates) {
  std::vector<tn_candidate_info> infos;
  for (const Candidate<Problem>* candidate : candidates) {
    infos.push_back({sizeof(tn_candidate_info), candidate->name, candidate->meaning});
  }
  return infos;
}

// Each is defined in its family's folder, and listed in registry.cpp.
Operation add_operation();
Operation matmul_operation();

}  // namespace tenon::kernels
