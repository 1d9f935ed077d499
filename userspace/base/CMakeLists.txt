find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
find_library(UNISTRING unistring REQUIRED)
add_layer(base fmt::fmt tl::expected ${UNISTRING})
