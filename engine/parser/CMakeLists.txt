threescore_folder(USES base LIBRARIES pg_query)
