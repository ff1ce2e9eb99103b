local user = require("user")

local project, ran = arg[1], arg[2]
local path = vim.env.PATH
user.enable_pyright()

user.open(project .. "/app.py")
user.answer("Use the venv environment of " .. vim.fn.strtrans(project), "No")
user.lacks({ "alpha", "beta" })
user.same({ path, 0 }, { vim.env.PATH, vim.fn.filereadable(ran) })

vim.cmd("Wsp pick")
user.answer("List the environments of", "Yes")
user.answer("Python environment", vim.fn.strtrans(project))
user.gets(project .. "/.venv")
user.same(project .. "/.venv", user.in_terminal("sys.prefix"))
user.sees(true, function()
  return vim.uv.fs_stat(ran) ~= nil
end)
user.same({}, user.messages)
