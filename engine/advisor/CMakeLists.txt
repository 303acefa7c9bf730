threescore_folder(USES planner monitoring)
