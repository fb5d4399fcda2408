"""Replace one call with its callee's body.

Two things keep the meaning. A form, `flat` or `wrapped`, is used only where it keeps the order of
evaluation and each lifetime. Then the edited file is parsed, and must have the `shapes` predicted
for it, which shows that every name, overload, conversion and macro came out as before.
"""
