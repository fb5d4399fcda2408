"""The kinds of declaration that an outline tells apart."""


class Kind:
    """Plain numbers, as the launcher has no time to build an enum, and stores them."""

    NAMESPACE = 0  # also an `extern "C"` block
    CLOSING = 1  # of one of those, in a flat outline
    CLASS = 2
    FUNCTION = 3
    VARIABLE = 4  # also a concept
    ALIAS = 5
    ENUM = 6
    ASSERTION = 7  # also a lone semicolon
    INSTANTIATION = 8  # an explicit one, or its `extern` declaration
    USING = 9  # a using-directive, or a namespace alias
    ACCESS = 10
    PRAGMA = 11
    OTHER = 12  # not understood
