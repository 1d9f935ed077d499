pkg_check_modules(ncurses REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)
add_layer(render view PkgConfig::ncurses PkgConfig::rapidjson)

# The page's program is bundled from page/ and embedded. Only the tests need its linters and its browser driver, which
# must lie beside the sources. Any other build keeps its modules to itself, since `npm ci` removes what it does not need.
find_program(NPM npm REQUIRED)
if(JVMSCOPE_TESTS)
  set(npm_root ${PROJECT_SOURCE_DIR})
else()
  set(npm_root ${CMAKE_CURRENT_BINARY_DIR})
  configure_file(${PROJECT_SOURCE_DIR}/package.json package.json COPYONLY)
  configure_file(${PROJECT_SOURCE_DIR}/package-lock.json package-lock.json COPYONLY)
endif()
set(modules ${npm_root}/node_modules)
set(NODE_MODULES ${modules} CACHE INTERNAL "")
set(bundle ${GENERATED}/page)
add_custom_command(
  OUTPUT ${modules}/.package-lock.json
  COMMAND ${NPM} ci --ignore-scripts --no-audit --no-fund $<IF:$<BOOL:${JVMSCOPE_TESTS}>,--include=dev,--omit=dev>
  COMMAND ${CMAKE_COMMAND} -E echo * > node_modules/.gitignore
  DEPENDS ${npm_root}/package-lock.json
  WORKING_DIRECTORY ${npm_root}
  VERBATIM)
file(GLOB page_sources CONFIGURE_DEPENDS page/*.ts page/*.css)
add_custom_command(
  OUTPUT ${bundle}/main.js ${bundle}/main.css
  COMMAND ${modules}/.bin/esbuild ${CMAKE_CURRENT_SOURCE_DIR}/page/main.ts --bundle --minify --target=es2022 --log-level=warning
          --alias:uplot=${modules}/uplot --outdir=${bundle}
  DEPENDS ${page_sources} ${modules}/.package-lock.json)
set_source_files_properties(page.cpp PROPERTIES
  OBJECT_DEPENDS "${bundle}/main.js;${bundle}/main.css"
  COMPILE_DEFINITIONS "PAGE_BUNDLE=\"${bundle}\";NODE_MODULES=\"${modules}\"")
