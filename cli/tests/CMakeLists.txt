foreach(topic kernels npy op usage)
  tenon_register_test(cli_${topic}
    COMMAND Python3::Interpreter -m unittest discover -s "${CMAKE_CURRENT_SOURCE_DIR}"
            -p test_${topic}.py)
endforeach()
