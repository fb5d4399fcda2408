"""Where a box should give up its thread.

`paths` is the search, on a bare graph. `plan` feeds it a body, loop by loop, at the prices of
`costs`. `places` and `safety` say where one may go, and `findings` words the result. `callers`
does all that for a unit's bodies, and for the helpers that only they call.
"""
