threescore_folder(USES protocol session)
