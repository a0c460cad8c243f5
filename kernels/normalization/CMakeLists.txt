tenon_add_family(
  SOURCES normalize.cpp operations.cpp
  DEVICE cached_softmax.kernel.cpp norm.kernel.cpp normalize.kernel.hpp passes.kernel.hpp
         softmax.kernel.cpp statistics.kernel.hpp weights.kernel.hpp)
