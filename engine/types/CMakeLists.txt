threescore_folder(USES base LIBRARIES gmp absl::time)
