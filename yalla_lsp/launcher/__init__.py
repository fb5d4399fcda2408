"""`yalla-cc`, the compiler launcher."""
