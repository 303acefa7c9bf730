threescore_folder()
