threescore_folder(USES vector LIBRARIES hwy_contrib re2 crypto icuuc absl::flat_hash_set)
