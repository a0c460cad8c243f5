cmake_minimum_required(VERSION 3.25)
project(tenon_@NAME@ LANGUAGES C)

set(CMAKE_C_STANDARD 11)
find_package(Tenon REQUIRED)

tenon_add_plugin(@NAME@ SOURCES devices.c kernels.c memory.c plugin.c streams.c target.c)
