# The kernel side: every program file is compiled once for all kernels (CO-RE), linked into one object, and embedded in
# the program as a skeleton.
find_program(BPF_CLANG clang-19 REQUIRED)
find_program(BPFTOOL bpftool PATHS /usr/sbin REQUIRED)

set(flags -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -Wno-unused-parameter -Werror -D__TARGET_ARCH_x86
    -I${PROJECT_SOURCE_DIR} -isystem /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)

file(GLOB sources CONFIGURE_DEPENDS *.bpf.c)
foreach(source ${sources})
  cmake_path(GET source STEM stem)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${stem}.o)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${BPF_CLANG} ${flags} -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d)
  list(APPEND objects ${object})
endforeach()

set(skeleton ${GENERATED}/bpf/skeletons/jvmscope.skel.h)
file(MAKE_DIRECTORY ${GENERATED}/bpf/skeletons)
add_custom_command(
  OUTPUT ${skeleton}
  COMMAND ${BPFTOOL} gen object jvmscope.o ${objects}
  COMMAND ${BPFTOOL} gen skeleton jvmscope.o name jvmscope_bpf > ${skeleton}
  DEPENDS ${objects})
add_custom_target(skeleton DEPENDS ${skeleton})

# For clang-tidy and editors.
list(JOIN flags "\n" flag_lines)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/compile_flags.txt "${flag_lines}\n")
