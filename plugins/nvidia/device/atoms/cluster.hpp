/// \file
/// Thread block clusters (sm_90 and later), as a `ClusterAtom`.
#pragma once

#include <tenon/structured/atoms.hpp>

namespace tenon::nvidia {

struct Cluster {
  TN_INLINE static i32 rank() { return __nvvm_read_ptx_sreg_cluster_ctarank(); }

  TN_INLINE static void barrier() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  }

  TN_INLINE static void rendezvous() {
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
  }

  template <typename T>
  TN_INLINE static T* in_block(T* shared, int rank) {
    T* remote;
    asm("mapa.u64 %0, %1, %2;" : "=l"(remote) : "l"(shared), "r"(rank));
    return remote;
  }
};

}  // namespace tenon::nvidia
