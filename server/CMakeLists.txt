find_package(Boost 1.81 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(mimalloc REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET GLOBAL libsystemd)

threescore_folder(USES protocol session LIBRARIES Boost::headers CLI11::CLI11 mimalloc OpenSSL::SSL
                  PkgConfig::systemd PostgreSQL::PostgreSQL spdlog::spdlog
                  tomlplusplus::tomlplusplus)

# These files run seldom, and optimising their header-only libraries would triple their compile time.
set_source_files_properties(command_line.cc config_file.cc http/http_server.cc
                            PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(version.cc PROPERTIES COMPILE_DEFINITIONS
                                                  THREESCORE_VERSION="${PROJECT_VERSION}")

add_executable(threescore main.cc)
target_link_libraries(threescore PRIVATE ts_server)
