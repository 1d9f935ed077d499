find_package(CLI11 REQUIRED)
add_layer(cli capture import render CLI11::CLI11)
target_compile_definitions(cli PRIVATE JVMSCOPE_VERSION="${PROJECT_VERSION}")
