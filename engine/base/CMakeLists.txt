threescore_folder(LIBRARIES fmt::fmt Threads::Threads absl::flat_hash_map absl::flat_hash_set)
