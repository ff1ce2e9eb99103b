local user = require("user")

local shared = arg[1]
user.enable_pyright()

user.open("app.py")
user.answer("Create and sync a hatch environment", "No")

-- Hatch loads a project's plugins even to list its environments.
vim.cmd("Wsp pick")
user.answer("List the environments of", "Yes")
user.answer("Python environment", "/lint (hatch, to be created)")
user.lacks({ "beta" })
user.same("lint", require("wsp").environment().id)
user.same(
  { "lint", "$(touch hacked) | !touch hacked" },
  user.in_terminal('[os.path.basename(sys.prefix), os.environ["NOTE"]]')
)

vim.cmd("Wsp pick")
user.answer("Python environment", shared)
user.lacks({ "alpha" })
user.same({ shared, false }, user.in_terminal('[sys.prefix, "NOTE" in os.environ]'))

local site = user.in_terminal("sys.path[-1]")
user.run({ "python3", "-m", "zipfile", "--extract", "../wheels/alpha-1-py3-none-any.whl", site })
user.lacks({})
user.same({}, user.messages)

vim.cmd("Wsp sync")
user.is_told("only one of a project's own environments can be synced")
