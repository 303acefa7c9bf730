threescore_folder(USES plan)
