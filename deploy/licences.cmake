# Gathers the licences of other people's code in a package, from the Debian packages that it was built with.

# Headers that are compiled into every build of the program.
set(compiled_in /usr/include/CLI/App.hpp /usr/include/fmt/core.h /usr/include/rapidjson/writer.h /usr/include/tl/expected.hpp)

# Fills `folder` with the notices of the files that follow it, the licences that those cite, and a list of the sources.
function(install_licences folder)
  file(MAKE_DIRECTORY "${folder}")
  foreach(file ${compiled_in} ${ARGN})
    # dpkg knows a file under /usr/lib or under /lib, though they are one folder.
    file(REAL_PATH "${file}" file)
    string(REGEX REPLACE "^/usr/" "*/" pattern "${file}")
    execute_process(COMMAND dpkg-query --search "${pattern}" OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "^[^:]+" package "${owner}")
    string(REGEX MATCH "^[^ ]+[^: ]" package_and_architecture "${owner}")
    execute_process(COMMAND dpkg-query --show "--showformat=\${source:Package}=\${source:Version}" ${package_and_architecture}
                    OUTPUT_VARIABLE source COMMAND_ERROR_IS_FATAL ANY)
    cmake_path(GET file FILENAME name)
    list(APPEND sources "${name}\t${package}\t${source}\n")

    file(READ /usr/share/doc/${package}/copyright notice)
    file(WRITE "${folder}/${package}" "${notice}")
    string(REGEX MATCHALL "/usr/share/common-licenses/[-.A-Za-z0-9]*[A-Za-z0-9]" cited "${notice}")
    foreach(licence ${cited})
      cmake_path(GET licence FILENAME name)
      if(EXISTS ${licence})
        file(COPY_FILE ${licence} "${folder}/${name}")
      endif()
    endforeach()
  endforeach()
  list(SORT sources)
  file(WRITE "${folder}/SOURCES"
       "Each line has a file that went into this package unchanged, the file here that holds its notice, and its Debian\n"
       "source package, which `apt-get source` fetches. The report's page includes uPlot, whose notice is in uplot.\n\n"
       ${sources})
endfunction()
