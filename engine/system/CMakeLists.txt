threescore_folder(USES binder execution)
