# What is installed beside the program, and the two packages. scripts/package builds those.
include(GNUInstallDirs)

# The man page and the completions are written from the parser of the command line.
file(GLOB manual_sources CONFIGURE_DEPENDS manual/*.cpp)
add_executable(write_manual ${manual_sources})
target_link_libraries(write_manual PRIVATE cli)
target_compile_definitions(write_manual PRIVATE JVMSCOPE_VERSION="${PROJECT_VERSION}")
set_target_properties(write_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(
  OUTPUT jvmscope.1 jvmscope.bash _jvmscope
  COMMAND write_manual man > jvmscope.1
  COMMAND write_manual bash > jvmscope.bash
  COMMAND write_manual zsh > _jvmscope
  DEPENDS write_manual)
add_custom_target(manual ALL DEPENDS jvmscope.1 jvmscope.bash _jvmscope)

# The .deb and `cmake --install` take the components `program` and `shared`. The tarball takes `portable` and `shared`.
install(TARGETS jvmscope COMPONENT program)
add_subdirectory(portable)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME shared)
set(written ${CMAKE_CURRENT_BINARY_DIR})
install(FILES ${written}/jvmscope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${written}/jvmscope.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME jvmscope)
install(FILES ${written}/_jvmscope DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(CODE "set(bindir [[${CMAKE_INSTALL_BINDIR}]])")
install(SCRIPT install_unit.cmake)

# The pages keep their places, so that their links hold.
install(FILES ../README.md ../SECURITY.md ../CONTRIBUTING.md ../CHANGELOG.md ../LICENSE TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(FILES alerts.yml grafana-dashboard.json jvmscope.service DESTINATION ${CMAKE_INSTALL_DOCDIR}/deploy)
install(FILES ${NODE_MODULES}/uplot/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME uplot)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The jvmscope authors")
set(CPACK_PACKAGE_DESCRIPTION "It shows what each thread does under its Java name, and why each pause took as
long as it did. It needs no agent, flag or restart, and never stops the JVM.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_SET_DESTDIR ON)  # Or the unit would name the staging folder.
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian/arrange.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
