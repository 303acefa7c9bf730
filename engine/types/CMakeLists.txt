threescore_folder(USES base LIBRARIES gmpxx gmp absl::time simdjson icui18n icuuc)
