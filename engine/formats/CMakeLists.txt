threescore_folder(USES parser storage)
