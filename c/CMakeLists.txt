# Defines the target carry_chain::carry_chain, for add_subdirectory or FetchContent. Cargo builds the library.
cmake_minimum_required(VERSION 3.18)
project(carry_chain NONE)

set(CARRY_CHAIN_LIBRARY "" CACHE FILEPATH "A libcarry_chain_c.so that is built already")

add_library(carry_chain::carry_chain SHARED IMPORTED GLOBAL)
set(library "${CARRY_CHAIN_LIBRARY}")
if(NOT library)
    find_program(CARGO cargo REQUIRED)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/cargo")
    set(library "${folder}/release/libcarry_chain_c.so")
    add_custom_target(carry_chain_cargo
        COMMAND "${CARGO}" build --release --package carry-chain-c --target-dir "${folder}"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        BYPRODUCTS "${library}"
        USES_TERMINAL)
    add_dependencies(carry_chain::carry_chain carry_chain_cargo)
endif()
set_target_properties(carry_chain::carry_chain PROPERTIES
    IMPORTED_LOCATION "${library}"
    IMPORTED_NO_SONAME TRUE
    INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include")
