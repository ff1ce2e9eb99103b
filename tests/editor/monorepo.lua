local user = require("user")

local api, web = vim.fs.abspath("api"), vim.fs.abspath("web")
local path = vim.env.PATH
user.enable_pyright()

user.open("api/src/app.py")
user.lacks({ "alpha", "beta" })
user.same(nil, vim.uv.fs_stat(api .. "/.venv"))
user.answer("Create and sync a venv environment for " .. api, "Yes")
user.lacks({ "beta" })
user.same(api .. "/.venv", user.in_terminal("sys.prefix"))

-- A project without an environment does not get its neighbour's.
user.open("web/app.py")
user.answer("Create and sync a uv environment for " .. web, "No")
user.lacks({ "alpha", "beta" })
user.same({ path }, { vim.env.PATH, vim.env.VIRTUAL_ENV })
user.same(nil, vim.uv.fs_stat(web .. "/.venv"))

vim.cmd("Wsp sync")
user.answer("Create and sync a uv environment for " .. web, "Yes")
user.lacks({ "alpha" })
user.same(web .. "/.venv", user.in_terminal("sys.prefix"))
assert(vim.uv.fs_stat(web .. "/uv.lock"))

user.open("api/src/app.py")
user.same(api .. "/.venv/bin:" .. path, user.in_terminal('os.environ["PATH"]'))
user.lacks({ "beta" })

-- Nor does a file that a plugin loads in the background move the terminal.
vim.fn.bufload(vim.fn.bufadd("web/other.py"))
user.same(api .. "/.venv", user.in_terminal("sys.prefix"))

user.run({ "wsp", "--adapter=auto", "environment/install", "--project=api", "--id=.venv", "beta" })
user.lacks({})
user.run({ "wsp", "--adapter=auto", "environment/delete", "--project=api", "--id=.venv" })
user.gets(nil)
user.lacks({ "alpha", "beta" })

user.same({ 1, 2 }, { #user.servers(), #vim.lsp.get_clients() })
user.same({ {}, {} }, { user.messages, user.questions })
