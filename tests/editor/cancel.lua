local user = require("user")

local started = arg[1]

local progress = {}
vim.api.nvim_create_autocmd("Progress", {
  pattern = "wsp",
  callback = function(event)
    table.insert(progress, event.data)
  end,
})

local function build()
  user.sees(true, function()
    return vim.fn.getfsize(started) > 0
  end)
  return assert(tonumber(vim.fn.readblob(started)))
end

user.open("app.py")
user.answer("Create and sync a uv environment", "Yes")
local first = build()
user.sees(true, function()
  return vim.iter(progress):any(function(one)
    return one.text[1] == "Creating virtual environment at: .venv"
  end)
end)

vim.cmd("Wsp cancel")
user.sees("cancel", function()
  return progress[#progress].status
end)
user.sees(vim.NIL, function()
  return vim.api.nvim_get_proc(first) or vim.NIL
end)
user.same({}, user.messages)

-- The environment stays, and the sync can be tried again. Neovim quits in the middle of that one.
user.gets(vim.fs.abspath(".venv"))
os.remove(started)
vim.cmd("Wsp sync")
build()
vim.fn.writefile(vim.tbl_map(tostring, user.servers()), "server.pid")
