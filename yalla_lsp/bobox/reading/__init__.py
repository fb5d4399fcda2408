"""What a box's code does, as both analyses need it. Start from `boxes`, and then `effects`."""
