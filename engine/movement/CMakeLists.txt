threescore_folder(USES vector)
