threescore_folder(USES parser storage LIBRARIES hwy)
