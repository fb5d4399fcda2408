"""Replace one call with its callee's body.

Three things keep the meaning. `configurations` rules out what other flags may change. A form is
used only where it keeps the order of evaluation and each lifetime. Then the edited file is parsed,
and must have the `shapes` predicted for it, which shows that every name, overload, conversion and
macro came out as before.
"""
