threescore_folder(USES binder)
