--- Each Python buffer's environment, and pointing the language server and the terminal at it.

local choices = require("wsp.choices")
local server = require("wsp.server")
local variables = require("wsp.variables")

local M = {}

--- An item of `environment/resolve`, `list` or `discover`. One that does not exist has fewer fields.
---@class wsp.Environment
---@field project string|vim.NIL
---@field manager string
---@field exists? boolean
---@field id? string
---@field name? string
---@field prefix string
---@field interpreter_path string
---@field python_version string
---@field default boolean
---@field broken? boolean

---@class wsp.Buffer
---@field project string The project's folder, or `NO_PROJECT`.
---@field default? wsp.Environment What the project's own tool would use.
---@field environment? wsp.Environment What is in use. Never set in a project that is not trusted.
---@field activation? wsp.Activation

--- Files that are in no project share one choice, under this name.
M.NO_PROJECT = ""

--- The language servers that take their interpreter from the setting `python.pythonPath`.
---@type string[]
M.language_servers = { "pyright", "basedpyright" }

--- Left to itself, a language server would find another project's Python on PATH.
local PLAIN_PYTHON = vim.fn.exepath("python3")

---@type table<integer, wsp.Buffer>
local states = {}

--- The latest update of each buffer. Replies come in any order, so earlier ones are dropped.
---@type table<integer, thread>
local updates = {}

--- The Python buffer that was entered last.
---@type integer?
local current

---@param buffer integer
---@return wsp.Buffer?
function M.get(buffer)
  return states[buffer]
end

---@return integer?
function M.current()
  return current
end

---@param buffer integer
function M.enter(buffer)
  current = buffer
  variables.activate(states[buffer] and states[buffer].activation)
end

---@param buffer integer
function M.forget(buffer)
  states[buffer], updates[buffer] = nil, nil
  current = current ~= buffer and current or nil
end

---@param buffer integer
---@return vim.lsp.Client[]
local function clients_of(buffer)
  return vim.tbl_filter(function(client)
    return vim.list_contains(M.language_servers, client.name)
  end, vim.lsp.get_clients({ bufnr = buffer }))
end

--- This also makes the server look for new packages.
---@param client vim.lsp.Client
local function send_settings(client)
  client:notify("workspace/didChangeConfiguration", { settings = client.settings })
end

---@param buffer integer
function M.point_language_servers(buffer)
  local path = vim.tbl_get(states, buffer, "environment", "interpreter_path") or PLAIN_PYTHON
  for _, client in ipairs(clients_of(buffer)) do
    if vim.tbl_get(client.settings, "python", "pythonPath") ~= path then
      client.settings =
        vim.tbl_deep_extend("force", client.settings, { python = { pythonPath = path } })
      send_settings(client)
    end
  end
end

--- Runs nothing of a project's unless the user has trusted it.
---@async
---@param path string
---@return wsp.Buffer
local function resolve(path)
  ---@type wsp.Environment?, wsp.Error?
  local default, err = server.call("environment/resolve", { path = path, declared = true })
  server.report(err)
  -- A project that cannot be read is named too, and is watched until it is mended.
  local project = default and default.project or err and vim.tbl_get(err, "data", "project")
  ---@type wsp.Buffer
  local state =
    { project = type(project) == "string" and project or M.NO_PROJECT, default = default }
  if state.project ~= M.NO_PROJECT then
    server.try("environment/watch", { paths = { state.project } })
  end

  -- A file inside an environment resolves to that one, so ask about the project, not the file.
  local choice = choices.get(state.project)
  local target = type(choice) == "string" and vim.uv.fs_stat(choice) and choice or state.project
  if not choice or target == M.NO_PROJECT then
    return state
  end
  ---@type wsp.Environment?
  local environment = server.call("environment/resolve", { path = target, project = state.project })
  if environment then
    state.environment = environment
    -- By its id, an environment also gets the variables that its project declares.
    local is_own = environment.id and environment.project == state.project
    local params = is_own and { id = environment.id, project = state.project }
      or { prefix = environment.prefix }
    state.activation = server.try("environment/activation", params)
    if not is_own then
      server.try("environment/watch", { paths = { environment.prefix } })
    end
  end
  return state
end

--- Works out a buffer's environment afresh, and puts it to use.
---@async
---@param buffer integer
---@return wsp.Buffer
function M.update(buffer)
  local this = coroutine.running()
  updates[buffer] = this
  local name = vim.api.nvim_buf_get_name(buffer)
  local state = resolve(name ~= "" and name or vim.fn.getcwd())
  if updates[buffer] == this then
    states[buffer] = state
    M.point_language_servers(buffer)
    if buffer == current then
      M.enter(buffer)
    end
  end
  return state
end

--- Updates the buffers that a change to this project may concern, and returns them.
---@param project string
---@return integer[]
function M.update_project(project)
  local concerned = vim.tbl_filter(function(buffer)
    -- A buffer may be in a project that has only just appeared, or use another's environment.
    local environment = vim.tbl_get(states, buffer, "environment") or { prefix = "" }
    return vim.tbl_get(states, buffer, "project") == project
      or vim.startswith(vim.api.nvim_buf_get_name(buffer), project)
      or vim.startswith(environment.prefix, project)
      or environment.project == project
  end, vim.tbl_keys(updates))
  for _, buffer in ipairs(concerned) do
    coroutine.wrap(M.update)(buffer)
  end
  return concerned
end

--- Handles `environment/changed`.
---@param project string
function M.on_changed(project)
  local clients = {}
  for _, buffer in ipairs(M.update_project(project)) do
    vim.list_extend(clients, clients_of(buffer))
  end
  vim.iter(vim.list.unique(clients)):each(send_settings)
end

return M
