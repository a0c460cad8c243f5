/// \file
/// The table data of the atoms in device/atoms.
#pragma once

#include <span>

#include <tenon/atom.h>

namespace tenon::nvidia {

/// For sm_90 and later. These live as long as the process.
const tn_atom& cluster_atom();
const tn_atom& tensor_copy_atom();
/// For sm_90a alone: one for each type and width.
std::span<const tn_atom* const> warpgroup_atoms();

}  // namespace tenon::nvidia
