local user = require("user")

local prefix = vim.fs.abspath("broken/.venv")
local path = vim.env.PATH

require("wsp").setup({ cmd = { "no-such-wsp" } })
user.open("first.py")
user.is_told("could not run no-such-wsp")

require("wsp").setup({ cmd = { "wsp", "--no-such-flag" } })
user.open("second.py")
user.is_told("the server has stopped")

require("wsp").setup({ cmd = { "wsp", "--adapter", "auto", "serve" } })
user.open("broken/app.py")
user.is_told("broken/pyproject.toml")
vim.fn.writefile({}, "broken/pyproject.toml")
vim.cmd.edit()
user.answer("Use the venv environment", "Yes")
user.gets(prefix)

-- The next server starts outside the environment, and watches the project again.
assert(vim.uv.kill(user.servers()[1], "sigkill"))
user.is_told("the server has stopped")
vim.cmd("Wsp")
user.is_told(prefix)
user.same(prefix .. "/bin:" .. path, vim.env.PATH)
vim.fn.delete(prefix, "rf")
user.gets(nil)
