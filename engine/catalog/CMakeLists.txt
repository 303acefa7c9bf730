threescore_folder(USES parser storage LIBRARIES sqlite3)
