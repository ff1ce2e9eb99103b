--- Gives each Python buffer its project's environment, by asking wsp.

local actions = require("wsp.actions")
local buffers = require("wsp.buffers")
local server = require("wsp.server")

local M = {}

---@class wsp.Options
---@field cmd? string[] The command that starts the server.
---@field language_servers? string[] Names of `vim.lsp.config`s that read `python.pythonPath`.

--- The environment that a buffer is using.
---@param buffer? integer By default, the current one.
---@return wsp.Environment?
function M.environment(buffer)
  local state = buffers.get(buffer or vim.api.nvim_get_current_buf())
  return state and state.environment
end

--- A language server has one interpreter, so each project gets a server of its own.
---@async
---@param buffer integer
---@param on_dir fun(root?: string)
local function root_dir(buffer, on_dir)
  local project = buffers.update(buffer).project
  on_dir(project ~= buffers.NO_PROJECT and project or nil)
end

---@async
---@param buffer integer
local function enter(buffer)
  local is_in_background = vim.fn.win_gettype() == "autocmd"
  if vim.bo[buffer].filetype ~= "python" or vim.bo[buffer].buftype ~= "" or is_in_background then
    return
  end
  buffers.enter(buffer)
  actions.offer(buffers.get(buffer) or buffers.update(buffer))
end

---@async
---@param name string
local function run(name)
  local command, buffer = actions.commands[name], buffers.current()
  if name == "cancel" then
    server.cancel()
  elseif not command then
    server.report({ message = "there is no command " .. name })
  elseif not buffer then
    server.report({ message = "open a Python file first" })
  else
    command(buffers.update(buffer))
  end
end

--- Call it before `vim.lsp.enable`.
---@param options? wsp.Options
function M.setup(options)
  options = options or {}
  server.cmd = options.cmd or server.cmd
  server.on_changed = buffers.on_changed
  buffers.language_servers = options.language_servers or buffers.language_servers
  for _, name in ipairs(buffers.language_servers) do
    vim.lsp.config(name, {
      -- A change of settings cancels a pull, which Pyright then answers with no diagnostics.
      init_options = { disablePullDiagnostics = true },
      root_dir = function(buffer, on_dir)
        coroutine.wrap(root_dir)(buffer, on_dir)
      end,
    })
  end

  local group = vim.api.nvim_create_augroup("wsp", {})
  ---@param events vim.api.keyset.events[]
  ---@param handler fun(buffer: integer)
  local function on(events, handler)
    vim.api.nvim_create_autocmd(events, {
      group = group,
      callback = function(event)
        handler(event.buf)
      end,
    })
  end
  on({ "BufUnload", "BufFilePost" }, buffers.forget)
  on({ "BufEnter", "FileType", "BufFilePost" }, function()
    coroutine.wrap(enter)(vim.api.nvim_get_current_buf())
  end)
  on({ "LspAttach" }, buffers.point_language_servers)

  vim.api.nvim_create_user_command("Wsp", function(command)
    coroutine.wrap(run)(command.fargs[1] or "show")
  end, {
    nargs = "?",
    desc = "Show, pick or sync the Python environment",
    complete = function(typed)
      local names = vim.fn.sort({ "cancel", unpack(vim.tbl_keys(actions.commands)) })
      return vim.tbl_filter(function(name)
        return vim.startswith(name, typed)
      end, names)
    end,
  })
end

return M
