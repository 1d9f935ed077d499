cmake_minimum_required(VERSION 3.25)
project(jvmscope VERSION 0.1.0 DESCRIPTION "system-level profiler for JVMs" LANGUAGES CXX)

option(JVMSCOPE_TESTS "Build the tests and benchmarks" OFF)
option(JVMSCOPE_SANITIZE "Build with clang's ASan and UBSan" OFF)
option(JVMSCOPE_FUZZ "With those, optimise and build the fuzzers" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra -Wshadow -Werror)
# Sums of numbers from a damaged file or a hostile process may be nonsense, but must not be undefined.
add_compile_options(-fwrapv)

if(JVMSCOPE_SANITIZE)
  if(JVMSCOPE_FUZZ)
    set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only")
    set(coverage ,fuzzer-no-link)
  else()
    set(CMAKE_CXX_FLAGS_RELEASE "-O0 -gline-tables-only")
  endif()
  add_compile_options(-fsanitize=address,undefined${coverage} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  # libstdc++ 12's stable_sort calls a deprecated function. The usual build checks our own calls.
  add_compile_options(-Wno-deprecated-declarations)
  add_link_options(-fsanitize=address,undefined)
endif()

# Every include is spelled from the root, so it names its layer. Generated headers mirror that tree.
set(GENERATED ${PROJECT_BINARY_DIR}/generated)
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${GENERATED})

find_package(PkgConfig REQUIRED)

# One library of the sources in the current folder. scripts/check-layers says which layer may include which.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY LAYERS ${name})
endfunction()

add_subdirectory(bpf)
add_subdirectory(symbolizer)
add_subdirectory(userspace)
add_subdirectory(deploy)

if(JVMSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_dependencies(live_tests manual jvmscope_portable)
endif()
