threescore_folder(USES expression parser storage LIBRARIES hwy)
