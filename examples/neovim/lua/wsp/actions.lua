--- What the user is asked, and what they can ask for.

local buffers = require("wsp.buffers")
local choices = require("wsp.choices")
local server = require("wsp.server")

local M = {}

--- The projects that have had their offer in this session.
---@type table<string, true>
local offered = {}

---@async
---@generic T
---@param items T[]
---@param options vim.ui.select.Opts
---@return T?
local function choose(items, options)
  local caller = coroutine.running()
  local resume = vim.schedule_wrap(function(item)
    -- Under the built-in picker's lines, the next message would wait for Enter.
    vim.cmd.redraw()
    assert(coroutine.resume(caller, item))
  end)
  vim.ui.select(items, options, resume)
  return coroutine.yield()
end

--- Trusts the project if the user agrees to the question.
---@async
---@param project string
---@param question string
---@return boolean
local function ask(project, question)
  local prompt = ("%s %s? This runs the project's code."):format(question, vim.fn.strtrans(project))
  local agreed = choose({ "Yes", "No" }, { prompt = prompt }) == "Yes"
  if agreed then
    choices.set(project, choices.get(project) or true)
  end
  return agreed
end

---@param environment wsp.Environment
---@return string
local function describe(environment)
  local note = environment.exists == false and "to be created" or environment.python_version
  return vim.fn.strtrans(("%s (%s, %s)"):format(environment.prefix, environment.manager, note))
end

---@async
---@param environment wsp.Environment
local function sync(environment)
  server.try("environment/sync", { id = environment.id, project = environment.project }, "Syncing")
end

---@async
---@param project string
---@param name? string
---@return wsp.Environment?
local function create(project, name)
  local created = server.try("environment/create", { project = project, name = name }, "Creating")
  if created then
    sync(created)
  end
  return created
end

--- Once for each project, offers to create its environment, or to use the one that it came with.
---@async
---@param state wsp.Buffer
function M.offer(state)
  local project, default = state.project, state.default
  if state.environment or not default or project == buffers.NO_PROJECT or offered[project] then
    return
  end
  offered[project] = true
  if default.exists ~= false then
    ask(project, ("Use the %s environment of"):format(default.manager))
  elseif ask(project, ("Create and sync a %s environment for"):format(default.manager)) then
    create(project)
  end
  buffers.update_project(project)
end

--- The subcommands of `:Wsp` that act on a buffer's project.
---@type table<string, async fun(state: wsp.Buffer)>
M.commands = {}

function M.commands.show(state)
  vim.notify(state.environment and describe(state.environment) or "No environment; try :Wsp pick")
end

---@async
function M.commands.pick(state)
  local project = state.project
  ---@type wsp.Environment[], string[]
  local found, paths = {}, {}
  if project ~= buffers.NO_PROJECT then
    if not (choices.get(project) or ask(project, "List the environments of")) then
      return
    end
    found, paths =
      server.try("environment/list", { project = project, declared = true }) or {}, { project }
  end
  vim.list_extend(found, server.try("environment/discover", { paths = paths, global = true }) or {})
  -- A folder that could not be searched is listed too, without a prefix.
  found = vim.tbl_filter(function(one)
    return one.prefix and not one.broken
  end, found)
  vim.list.unique(found, function(one)
    return one.prefix
  end)

  local picked = choose(found, { prompt = "Python environment", format_item = describe })
  if picked and picked.exists == false then
    picked = create(project, picked.name)
  end
  if picked then
    choices.set(project, picked.default and picked.project == project or picked.interpreter_path)
  end
  buffers.update_project(project)
end

---@async
function M.commands.sync(state)
  local project, environment = state.project, state.environment or state.default
  if environment and environment.exists == false then
    offered[project] = nil
    M.offer(state)
  elseif not (environment and environment.id and environment.project == project) then
    server.report({ message = "only one of a project's own environments can be synced" })
  elseif choices.get(project) or ask(project, "Sync the environment of") then
    sync(environment)
    buffers.update_project(project)
  end
end

function M.commands.forget(state)
  offered[state.project] = true
  choices.set(state.project, nil)
  buffers.update_project(state.project)
end

return M
