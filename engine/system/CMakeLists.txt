threescore_folder(USES catalog functions)
