# Needs cargo and nvcc on PATH: `cmake -B build && cmake --build build && build/fermat`
cmake_minimum_required(VERSION 3.18)
project(fermat CUDA)

add_subdirectory(../../c carry_chain)
add_executable(fermat fermat.cu)
target_link_libraries(fermat PRIVATE carry_chain::carry_chain)
