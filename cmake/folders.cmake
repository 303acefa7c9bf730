# Makes the library `ts_<folder name>` of the sources in and below the current folder.
# USES names the other folders whose headers it includes; LIBRARIES the outside libraries.
function(threescore_folder)
  cmake_parse_arguments(ARG "" "" "USES;LIBRARIES" ${ARGN})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc *.h)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  list(TRANSFORM ARG_USES PREPEND ts_)
  add_library(ts_${name} STATIC ${sources} ${CMAKE_CURRENT_LIST_FILE})
  set_target_properties(ts_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(ts_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(ts_${name} PUBLIC ${ARG_USES} ${ARG_LIBRARIES})
endfunction()
