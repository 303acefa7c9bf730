threescore_folder(USES commands)
