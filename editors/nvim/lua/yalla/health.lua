-- :checkhealth yalla
local M = {}

local function check_server(config)
  local program = config.cmd[1]
  if vim.fn.executable(program) == 0 then
    vim.health.error(program .. ' is not on PATH', 'Run `pipx install .` in the yalla-lsp repository')
    return
  end
  local ran = vim.system(vim.list_extend({ unpack(config.cmd) }, { '--version' })):wait()
  if ran.code == 0 then
    vim.health.ok(vim.trim(ran.stdout))
  else
    vim.health.error(program .. ' does not start: ' .. ran.stderr)
  end
end

local function check_clients()
  local clients = vim.lsp.get_clients({ name = 'yalla' })
  if #clients == 0 then
    vim.health.warn('Not running', "Call vim.lsp.enable('yalla'), and open a C++ file")
  end
  for _, client in ipairs(clients) do
    vim.health.ok(('Attached to %d buffer(s)'):format(vim.tbl_count(client.attached_buffers)))
  end
end

local function check_build(config)
  if vim.fn.executable('yalla-cc') == 1 then
    vim.health.ok('yalla-cc is on PATH')
  else
    vim.health.warn('yalla-cc is not on PATH, so only builds that `yalla setup` made are faster')
  end
  local configured = vim.tbl_get(config, 'settings', 'yalla', 'buildDirectory') or 'build'
  for folder in vim.fs.parents(vim.fs.joinpath(vim.fn.getcwd(), 'file')) do
    for _, name in ipairs({ 'compile_commands.json', 'compile_flags.txt' }) do
      for _, place in ipairs({ folder, vim.fs.joinpath(folder, configured) }) do
        if vim.uv.fs_stat(vim.fs.joinpath(place, name)) then
          return vim.health.ok('Flags come from ' .. vim.fs.joinpath(place, name))
        end
      end
    end
  end
  vim.health.warn(
    'Found no compile_commands.json or compile_flags.txt for the current folder',
    'Run `yalla setup`'
  )
end

function M.check()
  vim.health.start('yalla')
  if vim.fn.has('nvim-0.11') == 0 then
    vim.health.error('Neovim 0.11 or later is needed')
    return
  end
  check_server(vim.lsp.config.yalla)
  check_clients()
  check_build(vim.lsp.config.yalla)
end

return M
