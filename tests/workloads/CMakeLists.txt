# Java programs with known answers. They are compiled once, for the oldest JDK that they run on.
find_package(Java 17 REQUIRED COMPONENTS Development)
include(UseJava)

set(CMAKE_JAVA_COMPILE_FLAGS -source 8 -target 8 -encoding UTF-8 -Xlint:all,-options -Werror)
file(GLOB sources CONFIGURE_DEPENDS *.java)
add_jar(workloads ${sources} OUTPUT_DIR ${PROJECT_BINARY_DIR})
