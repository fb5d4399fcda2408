---@type vim.lsp.Config
return {
  cmd = { 'yalla-lsp' },
  filetypes = { 'cpp' },
  root_markers = { '.yalla.toml', 'compile_commands.json', 'compile_flags.txt', '.git' },
}
