pkg_check_modules(ncurses REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)
add_layer(render view PkgConfig::ncurses PkgConfig::rapidjson)

# The page's program is bundled from page/ and embedded. Only the tests need its linters and its browser driver.
find_program(NPM npm REQUIRED)
set(modules ${PROJECT_SOURCE_DIR}/node_modules)
set(bundle ${GENERATED}/page)
add_custom_command(
  OUTPUT ${modules}/.package-lock.json
  COMMAND ${NPM} ci --ignore-scripts --no-audit --no-fund $<IF:$<BOOL:${JVMSCOPE_TESTS}>,--include=dev,--omit=dev>
  COMMAND ${CMAKE_COMMAND} -E echo * > node_modules/.gitignore
  DEPENDS ${PROJECT_SOURCE_DIR}/package-lock.json
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  VERBATIM)
file(GLOB page_sources CONFIGURE_DEPENDS page/*.ts page/*.css)
add_custom_command(
  OUTPUT ${bundle}/main.js ${bundle}/main.css
  COMMAND ${modules}/.bin/esbuild ${CMAKE_CURRENT_SOURCE_DIR}/page/main.ts --bundle --minify --target=es2022 --log-level=warning
          --outdir=${bundle}
  DEPENDS ${page_sources} ${modules}/.package-lock.json)
set_source_files_properties(page.cpp PROPERTIES
  OBJECT_DEPENDS "${bundle}/main.js;${bundle}/main.css"
  COMPILE_DEFINITIONS "PAGE_BUNDLE=\"${bundle}\";NODE_MODULES=\"${modules}\"")
