threescore_folder(USES execution parser)
