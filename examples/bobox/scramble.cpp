// In a file of its own, so that a box sees an ordinary call.
unsigned scramble(unsigned value) { return (value ^ value >> 15) * 2654435761u + 1; }
