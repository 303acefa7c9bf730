threescore_folder(USES binder planner formats execution monitoring advisor system LIBRARIES absl::strings)
