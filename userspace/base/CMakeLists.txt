find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
add_layer(base fmt::fmt tl::expected)
