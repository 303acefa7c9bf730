threescore_folder(USES types LIBRARIES hwy)
