"""Reading documents and results, and writing them so that a run can resume."""
