tenon_register_test(python ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python"
  COMMAND "${Python_EXECUTABLE}" -m unittest discover -s "${CMAKE_CURRENT_SOURCE_DIR}")
tenon_register_test(python_with_pytorch SLOW ENVIRONMENT ${TENON_ON_LAVAPIPE} TENON_DEVICE=cpu
  "CXX=${CMAKE_CXX_COMPILER}" "CC=${CMAKE_C_COMPILER}"
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/pytorch/run")
tenon_register_test(python_torch_compile SLOW ENVIRONMENT ${TENON_ON_LAVAPIPE} TENON_DEVICE=cpu
  "CXX=${CMAKE_CXX_COMPILER}" "CC=${CMAKE_C_COMPILER}"
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/pytorch/run" -s "${CMAKE_CURRENT_SOURCE_DIR}/pytorch/compile")
# Both build the package in one folder.
set_tests_properties(python_with_pytorch python_torch_compile PROPERTIES RESOURCE_LOCK python_alone)

# PyTorch's interpreter builds the wheel too: it is new enough for the stable ABI.
set(wheel_python "${PROJECT_SOURCE_DIR}/.tools/pytorch/bin/python")
if(NOT EXISTS "${wheel_python}")
  set(wheel_python "${Python_EXECUTABLE}")
endif()
tenon_register_test(python_wheel SLOW ENVIRONMENT ${TENON_ON_LAVAPIPE} TENON_DEVICE=cpu
  "CXX=${CMAKE_CXX_COMPILER}" "CC=${CMAKE_C_COMPILER}" "PYTHONPATH=${PROJECT_SOURCE_DIR}/examples/tests"
  COMMAND "${wheel_python}" "${CMAKE_CURRENT_SOURCE_DIR}/wheel/wheel_test.py")
