"""The lightweight header: the declarations that some code needs, less the bodies it does not."""
