threescore_folder(USES vector LIBRARIES re2 crypto icuuc absl::flat_hash_set)
