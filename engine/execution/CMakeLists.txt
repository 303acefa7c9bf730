threescore_folder(USES plan movement formats LIBRARIES hwy_contrib)
