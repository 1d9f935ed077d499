find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Test code is compiled far more often than it is hot.
string(REGEX REPLACE "-O." "-O0" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

add_subdirectory(workloads)
add_subdirectory(targets)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC base symbolizer records import analysis GTest::gmock nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PRIVATE
  JVMSCOPE_PROGRAM="${PROJECT_BINARY_DIR}/jvmscope"
  JVMSCOPE_WORKLOADS="${PROJECT_BINARY_DIR}/workloads.jar")
target_compile_definitions(test_support PUBLIC JVMSCOPE_SOURCES="${PROJECT_SOURCE_DIR}")
add_dependencies(test_support workloads targets)

# One program of every source under a folder. Its tests carry the folder's name as their label.
function(add_test_suite folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_support GTest::gmock_main ${ARGN})
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS ${folder} TIMEOUT 300)
endfunction()

add_test_suite(unit cli rapidcheck)
add_test_suite(live capture)
add_dependencies(live_tests jvmscope)

add_subdirectory(fuzz)

pkg_check_modules(bpf REQUIRED IMPORTED_TARGET libbpf)
file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(benchmarks ${bench_sources})
target_link_libraries(benchmarks PRIVATE test_support PkgConfig::bpf)
add_dependencies(benchmarks jvmscope)

add_subdirectory(page)

# Most of a test's compilation goes into these headers. The same holds for the program where it is not optimised, and its
# usual build shows any include that is missing.
if(NOT JVMSCOPE_FUZZ)
  foreach(target test_support unit_tests live_tests benchmarks)
    target_precompile_headers(${target} PRIVATE <filesystem> <fmt/format.h> <gmock/gmock.h> <nlohmann/json.hpp>)
  endforeach()
  target_precompile_headers(unit_tests PRIVATE <rapidcheck.h> <userspace/records/record.pb.h>)
endif()
if(JVMSCOPE_SANITIZE AND NOT JVMSCOPE_FUZZ)
  target_precompile_headers(base PUBLIC <algorithm> <chrono> <filesystem> <functional> <map> <set> <unordered_map>
                            <fmt/format.h> <tl/expected.hpp>)
  target_precompile_headers(records INTERFACE <userspace/records/record.pb.h>)
endif()
