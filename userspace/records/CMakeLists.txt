find_package(Protobuf REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
add_layer(records base protobuf::libprotobuf-lite PkgConfig::zstd)

file(GLOB schemas CONFIGURE_DEPENDS *.proto)
file(MAKE_DIRECTORY ${GENERATED})
foreach(schema ${schemas})
  cmake_path(GET schema STEM stem)
  set(output ${GENERATED}/userspace/records/${stem}.pb)
  add_custom_command(
    OUTPUT ${output}.cc ${output}.h
    COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR} --cpp_out=lite:${GENERATED} ${schema}
    DEPENDS ${schema})
  target_sources(records PRIVATE ${output}.cc)
endforeach()
