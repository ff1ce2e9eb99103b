local user = require("user")

local shared = arg[1]

user.same({ "cancel", "forget", "pick", "show", "sync" }, vim.fn.getcompletion("Wsp ", "cmdline"))

user.open("app.py")
user.gets(shared)
vim.cmd("Wsp")
user.is_told(shared .. " (venv, 3.")

-- A file in no project gets nothing until the user picks.
user.open("../loose.py")
user.gets(nil)
vim.cmd("Wsp pick")
user.answer("Python environment", shared)
user.gets(shared)

user.open("app.py")
vim.cmd("Wsp forget")
user.gets(nil)
user.same({ {}, {} }, { user.messages, user.questions })
