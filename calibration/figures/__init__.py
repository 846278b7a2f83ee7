"""What is said of each judge and of the experts: the rows of a calibration, and their files in git."""
