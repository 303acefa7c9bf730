threescore_folder(USES parser catalog plan)
