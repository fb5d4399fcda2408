"""The inlining planner: plain summaries in, plain decisions out. It never sees a parser."""
