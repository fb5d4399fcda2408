"""Where a box should give up its thread.

`paths` is the search, on a bare graph. `plan` feeds it a body, loop by loop, at the prices of
`costs`. `safety` rules places out, and `findings` words the result.
"""
