"""The Bobox analyses in the editor."""
