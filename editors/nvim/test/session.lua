-- A user's session beside clangd. tests/server/test_editors.py runs it, and checks the saved files.
vim.opt.runtimepath:append(vim.fs.dirname(vim.fs.dirname(arg[0])))
vim.lsp.config('clangd', { cmd = { 'clangd-19', '--background-index=false' }, filetypes = { 'cpp' } })
vim.lsp.config('yalla', { settings = { yalla = { includeHints = true } } })
vim.lsp.enable({ 'clangd', 'yalla' })
vim.lsp.inlay_hint.enable()

local function await(what, condition)
  assert(vim.wait(120000, condition, 50), 'timed out waiting for ' .. what)
end

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n')
end

local function await_diagnostic(pattern)
  local found
  await(pattern, function()
    found = vim.iter(vim.diagnostic.get(0)):find(function(diagnostic)
      return diagnostic.message:find(pattern)
    end)
    return found ~= nil
  end)
  return found
end

local function fix(pattern, title)
  local diagnostic, before = await_diagnostic(pattern), text(0)
  vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title == title
    end,
  })
  await(title, function()
    return text(0) ~= before
  end)
  vim.cmd.write()
end

vim.cmd.edit('main.cpp')
vim.api.nvim_buf_set_lines(0, -1, -1, true, { 'int broken = missing;' })
assert(await_diagnostic('undeclared identifier').source == 'clang')
vim.api.nvim_buf_set_lines(0, -2, -1, true, {})
await('the hint', function()
  return vim.iter(vim.lsp.inlay_hint.get({ bufnr = 0 })):any(function(hint)
    return vim.inspect(hint.inlay_hint.label):find('k lines.*used')
  end)
end)
fix('This include costs', 'Substitute this header')

local function await_status(pattern)
  await(pattern, function()
    return require('yalla').status():find(pattern) ~= nil
  end)
end
await_status('not in the build')
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.title == 'Set the project up (runs CMake)'
  end,
})
await_status('ready to build')
assert(vim.system({ 'cmake', '--build', 'build', '--target', 'main.cpp.o' }):wait().code == 0)
await_status('fast build, %d')
await_diagnostic('The last build was fast')

vim.cmd.edit('mixer.cpp')
fix('yield', 'Add yield here')
fix('prefetch', 'Insert prefetch for right')

vim.cmd.checkhealth('yalla')
await('the health report', function()
  return text(0):find('Flags come from') ~= nil
end)
assert(text(0):find('OK yalla%-lsp %d') and text(0):find('Attached to 2'), text(0))
