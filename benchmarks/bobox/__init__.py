"""The Bobox analyses: how fast they are, and what their fixes gain."""
