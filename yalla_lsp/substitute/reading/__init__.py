"""A file with all that it includes, as blocks of declarations: the model of substitution."""
