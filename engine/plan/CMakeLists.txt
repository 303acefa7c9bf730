threescore_folder(USES expression storage)
