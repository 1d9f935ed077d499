pkg_check_modules(ncurses REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)
add_layer(render view PkgConfig::ncurses PkgConfig::rapidjson)
