--- The session's one wsp server, reached through Neovim's own JSON-RPC client.

local variables = require("wsp.variables")

local M = {}

---@class wsp.Error
---@field message string
---@field data? table

---@class wsp.Request
---@field caller thread
---@field title? string Only a request with a title shows progress and can be cancelled.
---@field output string The start of a line of output, whose end has not come yet.

---@type wsp.Error
local CANCELLED = { message = "cancelled" }

---@type string[]
M.cmd = { "wsp", "--adapter", "auto", "serve" }

--- Called when the environments of a watched project have changed.
---@type fun(project: string)
M.on_changed = function() end

---@type vim.lsp.rpc.PublicClient?
local client

---@type table<integer, wsp.Request>
local pending = {}

--- Tells the user of an error, if there is one.
---@param err? wsp.Error
function M.report(err)
  if err and err ~= CANCELLED then
    vim.notify("wsp: " .. err.message, vim.log.levels.ERROR)
  end
end

---@param id integer
---@param status "running"|"success"|"failed"|"cancel"
---@param text string
local function show(id, status, text)
  local title = pending[id] and pending[id].title
  if title then
    local options =
      { kind = "progress", source = "wsp", id = "wsp." .. id, title = title, status = status }
    -- A message that is wider than the screen would wait for Enter.
    local room = vim.v.echospace - vim.fn.strdisplaywidth(title) - 2
    vim.api.nvim_echo({ { vim.fn.strcharpart(text, 0, room) } }, false, options)
  end
end

---@param id integer
---@param err? wsp.Error
---@param result? any
local function finish(id, err, result)
  local request = pending[id]
  if not request then
    return
  end
  if not err then
    show(id, "success", "done")
  elseif err == CANCELLED then
    show(id, "cancel", "cancelled")
  else
    show(id, "failed", "failed")
  end
  pending[id] = nil
  assert(coroutine.resume(request.caller, result, err))
end

---@param method string
---@param params table
local function on_notification(method, params)
  if method == "environment/changed" then
    M.on_changed(params.project)
  elseif method == "$/progress" and pending[params.token] then
    local request, value = pending[params.token], params.value
    local lines = { value.message }
    if value.kind == "output" then
      lines = vim.split(request.output .. value.text, "[\r\n]")
      request.output = table.remove(lines)
    end
    local last = vim.iter(lines):map(vim.trim):rfind(function(line)
      return line ~= ""
    end)
    if last then
      show(params.token, "running", last)
    end
  end
end

local function on_exit()
  client = nil
  M.report({ message = "the server has stopped; see " .. vim.lsp.log.get_filename() })
  for _, id in ipairs(vim.tbl_keys(pending)) do
    finish(id, CANCELLED)
  end
end

--- The server needs no shutdown: when Neovim closes its pipes, it cancels its work and exits.
---@return vim.lsp.rpc.PublicClient?
local function start()
  -- Each activation is relative to the server's variables, so it must not start inside one.
  local active = variables.activate(nil)
  local dispatchers = { notification = on_notification, on_exit = vim.schedule_wrap(on_exit) }
  local ok, started = pcall(vim.lsp.rpc.start, M.cmd, dispatchers)
  variables.activate(active)
  if not ok then
    return nil
  end
  local hello = { client_name = "neovim", client_protocol_version = "0.1.0", progress = true }
  started.request("initialize", hello, function() end)
  return started
end

--- Sends a request, and suspends the running coroutine until it is answered.
---@async
---@param method string
---@param params table
---@param title? string
---@return any result
---@return wsp.Error? err
function M.call(method, params, title)
  client = client or start()
  local sent, id
  local function on_reply(err, result)
    finish(assert(id), err, result)
  end
  -- Neovim skips `on_reply` for a cancelled request. This runs for every reply, just before it.
  local function on_any_reply()
    vim.schedule(function()
      on_reply(CANCELLED)
    end)
  end
  if client then
    sent, id = client.request(method, params, on_reply, on_any_reply)
  end
  if not (sent and id) then
    return nil, { message = ("could not run %s; is it installed?"):format(M.cmd[1]) }
  end
  pending[id] = { caller = coroutine.running(), title = title, output = "" }
  show(id, "running", ":Wsp cancel stops it")
  return coroutine.yield()
end

--- Like `call`, but tells the user of an error.
---@async
---@param method string
---@param params table
---@param title? string
---@return any result
function M.try(method, params, title)
  local result, err = M.call(method, params, title)
  M.report(err)
  return result
end

--- Cancels the requests that are showing progress.
function M.cancel()
  for id, request in pairs(pending) do
    if client and request.title then
      client.notify("$/cancelRequest", { id = id })
    end
  end
end

return M
