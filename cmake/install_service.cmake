# Installs the files whose place or text depends on the prefix, which `cmake --install` may change.
# Their sources are written for /usr. package.cmake sets the variables.
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
set(config_dir "${prefix}/etc/threescore")
set(unit_dir "${prefix}/lib/systemd/system")
if(prefix STREQUAL "/usr")
  set(config_dir /etc/threescore)
  set(unit_dir /lib/systemd/system)
endif()

function(write_with_paths name)
  file(READ "${source}/${name}" text)
  string(REPLACE "/etc/threescore" "${config_dir}" text "${text}")
  string(REPLACE "/usr/bin/threescore" "${prefix}/${bin_dir}/threescore" text "${text}")
  file(WRITE "${scratch}/${name}" "${text}")
endfunction()

foreach(name systemd/threescore.service systemd/threescore-compute@.service conf/threescore.toml
             packaging/threescore.1)
  write_with_paths(${name})
endforeach()
file(ARCHIVE_CREATE OUTPUT "${scratch}/threescore.1.gz" PATHS "${scratch}/packaging/threescore.1"
     FORMAT raw COMPRESSION GZip)

file(INSTALL "${scratch}/systemd/" DESTINATION "${unit_dir}")
file(INSTALL "${scratch}/threescore.1.gz" DESTINATION "${prefix}/${man_dir}/man1")
if(EXISTS "$ENV{DESTDIR}${config_dir}/threescore.toml")
  message(STATUS "Keeping: $ENV{DESTDIR}${config_dir}/threescore.toml")
else()
  file(INSTALL "${scratch}/conf/threescore.toml" DESTINATION "${config_dir}")
endif()
