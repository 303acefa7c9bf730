threescore_folder(USES catalog functions parser)
