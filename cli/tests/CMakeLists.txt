foreach(topic kernels npy op plugins usage)
  tenon_register_test(cli_${topic}
    COMMAND Python3::Interpreter -m unittest discover -s "${CMAKE_CURRENT_SOURCE_DIR}"
            -p test_${topic}.py)
endforeach()

set(sources devices.c kernels.c memory.c streams.c target.c)
list(TRANSFORM sources PREPEND ../plugin_template/)
tenon_add_plugin(troubled FOLDER "${TENON_TEST_DIR}/troubled_plugin"
  SOURCES troubled_double.c ${sources})
set_target_properties(tenon_troubled PROPERTIES C_STANDARD 11)
target_compile_definitions(tenon_troubled PRIVATE _GNU_SOURCE)
target_compile_options(tenon_troubled PRIVATE -Wno-unused-parameter)
target_link_libraries(tenon_troubled PRIVATE ${CMAKE_DL_LIBS})
