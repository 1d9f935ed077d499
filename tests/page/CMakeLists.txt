# The page's tests are TypeScript, which Node.js runs once it is compiled.
find_program(NODE node REQUIRED)
set(modules ${PROJECT_SOURCE_DIR}/node_modules)
file(GLOB sources CONFIGURE_DEPENDS *.ts)
add_custom_command(
  OUTPUT page_test.mjs load_time.mjs
  COMMAND ${CMAKE_COMMAND} -E create_symlink ${modules} node_modules
  COMMAND ${modules}/.bin/esbuild ${CMAKE_CURRENT_SOURCE_DIR}/page_test.ts ${CMAKE_CURRENT_SOURCE_DIR}/load_time.ts --bundle
          --platform=node --format=esm --packages=external --log-level=warning --out-extension:.js=.mjs --outdir=.
  DEPENDS ${sources} render)
add_custom_target(page_tests ALL DEPENDS page_test.mjs load_time.mjs jvmscope workloads)
add_dependencies(benchmarks page_tests)

add_test(NAME Page COMMAND ${NODE} page_test.mjs)
set_tests_properties(Page PROPERTIES LABELS live TIMEOUT 300 ENVIRONMENT JVMSCOPE_BUILD=${PROJECT_BINARY_DIR})
