---@type vim.lsp.Config
return {
  cmd = { 'yalla-lsp' },
  filetypes = { 'cpp' },
  root_markers = { '.yalla.toml', 'compile_commands.json', 'compile_flags.txt', '.git' },
  capabilities = { experimental = { yalla = { 'status', 'save' } } },
  handlers = {
    ['yalla/status'] = function(_, status)
      require('yalla').keep_status(status)
    end,
    ['yalla/save'] = function(_, document)
      return require('yalla').save(document.uri)
    end,
  },
}
