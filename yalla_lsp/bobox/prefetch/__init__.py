"""Which inputs a box should prefetch. `first_use` grades each, and `findings` words the result."""
