threescore_folder(USES vector LIBRARIES re2 crypto)
