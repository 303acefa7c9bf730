threescore_folder(USES types LIBRARIES pg_query Threads::Threads)

# libpg_query builds PostgreSQL 15's nodes but does not ship their declarations.
find_path(POSTGRES_SERVER_HEADERS nodes/parsenodes.h REQUIRED
          PATHS /usr/include/postgresql/15/server)
target_include_directories(ts_parser SYSTEM PRIVATE ${POSTGRES_SERVER_HEADERS})
