"""C++ as text: tokens, directives and the outline of declarations."""
