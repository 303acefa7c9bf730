threescore_folder(USES vector LIBRARIES re2 crypto absl::flat_hash_set)
