"""What other flags could make of the code.

A parse shows one configuration, and a file has too many to try. So this reads the project's text,
skipped branches included, for the names whose meaning the preprocessor chooses.
"""
