"""`yalla-cc`, the compiler launcher."""

import sys

# Without cached bytecode, compiling this package can take longer than compiling the C++.
sys.dont_write_bytecode = False
