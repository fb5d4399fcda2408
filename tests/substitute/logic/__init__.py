"""The parts that need no compiler."""
