# Needs carry-chain and nvcc on PATH: `cmake -B build && cmake --build build && build/subtract`
cmake_minimum_required(VERSION 3.18)
project(subtract CUDA)

find_program(CARRY_CHAIN carry-chain REQUIRED)
add_custom_command(
    OUTPUT subtract.expanded.cu
    COMMAND ${CARRY_CHAIN} expand ${CMAKE_CURRENT_SOURCE_DIR}/subtract.cu > subtract.expanded.tmp
    COMMAND ${CMAKE_COMMAND} -E rename subtract.expanded.tmp subtract.expanded.cu
    DEPENDS subtract.cu)
add_executable(subtract subtract.expanded.cu)
