threescore_folder(USES binder planner formats execution system LIBRARIES absl::strings)
