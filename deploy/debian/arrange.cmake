# Arranges CPack's staged files as Debian expects them.
include(${CMAKE_CURRENT_LIST_DIR}/../licences.cmake)
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
set(doc "${share}/doc/jvmscope")

file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")

install_licences("${doc}/licences")
file(RENAME "${doc}/LICENSE" "${doc}/copyright")
file(APPEND "${doc}/copyright"
     "\nThe BPF programs are Dual MIT/GPL. The notices of the code that is compiled in are in licences/.\n")

file(RENAME "${doc}/CHANGELOG.md" "${doc}/changelog")
execute_process(COMMAND gzip -9n "${doc}/changelog" "${share}/man/man1/jvmscope.1" COMMAND_ERROR_IS_FATAL ANY)
