threescore_folder(USES binder execution LIBRARIES absl::strings)
