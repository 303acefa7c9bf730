threescore_folder(USES vector LIBRARIES re2)
