# Installs every shared library that `program` needs but glibc's, and the licences of those and of the linked `archives`.
include(${CMAKE_CURRENT_LIST_DIR}/../licences.cmake)
set(root "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^(ld-linux-x86-64|libc|libm)\\.so")
file(MAKE_DIRECTORY "${root}/lib/jvmscope")
foreach(library ${libraries})
  cmake_path(GET library FILENAME soname)
  file(COPY_FILE ${library} "${root}/lib/jvmscope/${soname}")
endforeach()

foreach(archive ${archives})
  execute_process(COMMAND ${compiler} -print-file-name=${archive} OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND libraries ${path})
endforeach()
install_licences("${root}/${docdir}/licences" ${libraries})
