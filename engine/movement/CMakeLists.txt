threescore_folder(USES vector LIBRARIES zstd)
