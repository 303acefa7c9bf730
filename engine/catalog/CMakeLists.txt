threescore_folder(USES storage LIBRARIES sqlite3)
