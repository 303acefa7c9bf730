threescore_folder(USES plan movement LIBRARIES hwy_contrib)
