threescore_folder(USES types LIBRARIES hwy hwy_contrib)
