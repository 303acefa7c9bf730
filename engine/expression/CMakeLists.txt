threescore_folder(USES functions)
