--- Neovim's own environment variables, which `:terminal`, `:!` and `:make` inherit.

local M = {}

--- The result of `environment/activation`.
---@class wsp.Activation
---@field set table<string, string>
---@field unset string[]
---@field path_prepend string[]

local SEPARATOR = vim.fn.has("win32") == 1 and ";" or ":"

---@type wsp.Activation?
local active

--- What each changed variable was before, or false if it was not set.
---@type table<string, string|false>
local originals = {}

---@param name string
---@param value string|false
local function put(name, value)
  if value then
    vim.uv.os_setenv(name, value)
  else
    vim.uv.os_unsetenv(name)
  end
end

---@param name string
---@param value string|false
local function change(name, value)
  if originals[name] == nil then
    originals[name] = os.getenv(name) or false
  end
  put(name, value)
end

--- Undoes the last activation, and applies this one.
---@param activation? wsp.Activation
---@return wsp.Activation? previous
function M.activate(activation)
  local previous = active
  for name, value in pairs(originals) do
    put(name, value)
  end
  active, originals = activation, {}
  if activation then
    for _, name in ipairs(activation.unset) do
      change(name, false)
    end
    for name, value in pairs(activation.set) do
      change(name, value)
    end
    local folders = vim.list_extend({}, activation.path_prepend)
    change("PATH", table.concat(vim.list_extend(folders, { os.getenv("PATH") }), SEPARATOR))
  end
  return previous
end

return M
