-- The state of each file's builds, for a status line.
local M = {}

--- The buffer's state in a few words, or an empty string. Use it as `%{v:lua.require'yalla'.status()}`.
function M.status(buffer)
  local status = vim.b[buffer or 0].yalla_status
  return status and 'yalla: ' .. status.label or ''
end

function M.keep_status(status)
  local buffer = vim.uri_to_bufnr(status.uri)
  vim.b[buffer].yalla_status = { kind = status.kind, label = status.label, detail = status.detail }
  vim.cmd.redrawstatus({ bang = true })
end

--- The server asks for this around a substitution, as builds read what is on disk.
function M.save(uri)
  return (pcall(vim.api.nvim_buf_call, vim.uri_to_bufnr(uri), function()
    vim.cmd('silent update')
  end))
end

return M
