pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(event REQUIRED IMPORTED_TARGET libevent_core libevent_extra libevent_pthreads)
add_layer(host symbolizer PkgConfig::hwloc PkgConfig::event)
