threescore_folder(USES vector LIBRARIES zstd roaring hwy_contrib)
