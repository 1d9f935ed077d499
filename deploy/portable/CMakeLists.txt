# The tarball's program: the same objects, linked to need nothing of its host but glibc 2.34.

# Debian's shared builds of libarchive, libevent and the C++ runtime ask for a later glibc, and libarchive's for all of ICU.
set(linked_in archive bpf event_core event_extra event_pthreads hwloc lz4 ncursesw pfm protobuf-lite tinfo zstd)
# These lie beside the program. Five are under the LGPL and must stay replaceable, libdw needs the three compressors, and
# Debian has no static Zydis.
set(brought dw elf nettle udev unistring bz2 lzma z Zydis)

get_property(layers GLOBAL PROPERTY LAYERS)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE layer_archives)
list(TRANSFORM linked_in REPLACE ".+" "lib\\0.a" OUTPUT_VARIABLE archives)
list(TRANSFORM archives PREPEND -l: OUTPUT_VARIABLE archive_flags)
list(TRANSFORM brought PREPEND -l)

add_executable(jvmscope_portable EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/userspace/main.cpp fmt.cpp glibc.cpp)
add_dependencies(jvmscope_portable ${layers})
target_link_libraries(jvmscope_portable PRIVATE -Wl,--start-group ${layer_archives} ${archive_flags} -Wl,--end-group ${brought})
# An RPATH, unlike a RUNPATH, also finds the libraries' own libraries, and comes before LD_LIBRARY_PATH.
target_link_options(jvmscope_portable PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--disable-new-dtags,--exclude-libs=ALL,--wrap=dlopen,--wrap=hypot)
set_target_properties(jvmscope_portable PROPERTIES
  OUTPUT_NAME jvmscope
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
  LINK_DEPENDS "${layer_archives}"
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN/../lib/jvmscope")

install(TARGETS jvmscope_portable DESTINATION bin COMPONENT portable EXCLUDE_FROM_ALL)
install(CODE "
  set(program [[$<TARGET_FILE:jvmscope_portable>]])
  set(archives ${archives} libstdc++.a libgcc_eh.a)
  set(compiler [[${CMAKE_CXX_COMPILER}]])
  set(docdir [[${CMAKE_INSTALL_DOCDIR}]])
  include([[${CMAKE_CURRENT_SOURCE_DIR}/install_libraries.cmake]])"
  COMPONENT portable EXCLUDE_FROM_ALL)
