"""`yalla-lsp`, the language server. No other layer knows the protocol."""
