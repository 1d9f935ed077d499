# Native programs and libraries that stand for the ways in which JVMs are deployed, or only seem to be.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/targets)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/targets)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-Wshadow;-Werror" LINK_OPTIONS "")
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)

add_executable(embedder embedder.cpp)
target_include_directories(embedder SYSTEM PRIVATE
  /usr/lib/jvm/java-17-openjdk-amd64/include /usr/lib/jvm/java-17-openjdk-amd64/include/linux)

add_executable(under_seccomp under_seccomp.cpp)
target_link_libraries(under_seccomp PRIVATE PkgConfig::seccomp)

add_library(foreign_jvm MODULE foreign_jvm.cpp)
set_target_properties(foreign_jvm PROPERTIES OUTPUT_NAME jvm)

add_custom_target(targets)
add_dependencies(targets embedder under_seccomp foreign_jvm)
