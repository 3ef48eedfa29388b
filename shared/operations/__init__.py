"""What a caller can do. Routes, pages and tools all call these."""
