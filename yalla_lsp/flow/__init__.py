"""Control flow, frequency, cost and the call graph of parsed C++. Runs in the worker process.

Start from `program.Program(unit)`. Its functions give a body (`tree`) and a control-flow graph
(`graph`), on which `frequency`, `cost` and `call_graph` work.
"""
