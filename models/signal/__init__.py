"""Signal processing on numpy alone, light enough for the acquisition process."""
