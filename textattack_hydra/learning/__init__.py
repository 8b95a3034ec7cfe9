"""A cheap sketch of the victim, fitted on the file's rows and on the answers so far."""
