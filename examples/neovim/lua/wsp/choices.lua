--- The projects that the user trusts, and what they picked there. Kept outside the projects.

local M = {}

local FILE = vim.fs.joinpath(vim.fn.stdpath("state"), "wsp.json")

---@return table<string, string|true>
local function read()
  local ok, choices = pcall(function()
    return vim.json.decode(vim.fn.readblob(FILE))
  end)
  return ok and type(choices) == "table" and choices or {}
end

--- The interpreter that was picked, true for the project's default, or nil if it is not trusted.
---@param project string
---@return string|true|nil
function M.get(project)
  return read()[project]
end

---@param project string
---@param choice string|true|nil
function M.set(project, choice)
  local choices = read()
  choices[project] = choice
  vim.fn.mkdir(vim.fs.dirname(FILE), "p")
  vim.fn.writefile({ vim.json.encode(choices) }, FILE)
end

return M
