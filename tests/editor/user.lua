--- A user of the plugin: their configuration, and what they can do and see.

local M = {}

---@type string[]
M.messages = {}

---@type {prompt: string, labels: string[], reply: fun(index: integer)}[]
M.questions = {}

---@diagnostic disable-next-line: duplicate-set-field
vim.notify = function(message)
  table.insert(M.messages, message)
end

---@diagnostic disable-next-line: duplicate-set-field
vim.ui.select = function(items, options, on_choice)
  table.insert(M.questions, {
    prompt = options.prompt,
    labels = vim.tbl_map(options.format_item or tostring, items),
    reply = function(index)
      on_choice(items[index], index)
    end,
  })
end

vim.opt.runtimepath:prepend(vim.env.PLUGIN)
vim.cmd("filetype on")
require("wsp").setup()

function M.enable_pyright()
  vim.lsp.config("pyright", {
    cmd = { "pyright-langserver", "--stdio" },
    filetypes = { "python" },
    root_markers = { ".git" },
  })
  vim.lsp.enable("pyright")
end

--- Waits until `look` returns `expected`. The deadline only turns a hang into a failure.
function M.sees(expected, look)
  local seen
  local ok = vim.wait(60000, function()
    seen = look()
    return vim.deep_equal(seen, expected)
  end, 20)
  if not ok then
    error(
      vim.inspect({
        expected = expected,
        seen = seen,
        messages = M.messages,
        questions = M.questions,
      }),
      2
    )
  end
end

function M.same(expected, seen)
  if not vim.deep_equal(expected, seen) then
    error(vim.inspect({ expected = expected, seen = seen }), 2)
  end
end

local function contains(text, part)
  return text:find(part, 1, true) ~= nil
end

function M.open(path)
  vim.api.nvim_set_current_buf(vim.fn.bufadd(path))
end

--- Answers the next question, which must say `prompt`, with the one item that says `label`.
function M.answer(prompt, label)
  M.sees(1, function()
    return #M.questions
  end)
  local question = table.remove(M.questions)
  assert(contains(question.prompt, prompt), question.prompt)
  local matches = vim.tbl_filter(function(index)
    return contains(question.labels[index], label)
  end, vim.tbl_keys(question.labels))
  assert(#matches == 1, vim.inspect(question.labels))
  question.reply(matches[1])
end

function M.is_told(part)
  M.sees(true, function()
    return contains(table.concat(M.messages, "\n"), part)
  end)
  M.messages = {}
end

--- Waits until the current buffer uses the environment in this folder, or none.
function M.gets(prefix)
  M.sees({ prefix, prefix }, function()
    return { vim.tbl_get(require("wsp").environment() or {}, "prefix"), vim.env.VIRTUAL_ENV }
  end)
end

--- Waits until Pyright finds the current buffer's imports in its environment, except these.
function M.lacks(modules)
  local function is_missing(module)
    local params = {
      textDocument = vim.lsp.util.make_text_document_params(),
      position = { line = module == "alpha" and 0 or 1, character = #"import " },
    }
    local replies = vim.lsp.buf_request_sync(0, "textDocument/definition", params, 60000)
    local uri = vim.tbl_get(vim.tbl_values(replies or {}), 1, "result", 1, "uri")
    local environment = require("wsp").environment()
    return not (uri and environment and vim.startswith(vim.uri_to_fname(uri), environment.prefix))
  end
  M.sees(1, function()
    return #vim.lsp.get_clients({ bufnr = 0 })
  end)
  M.sees(modules, function()
    return vim.tbl_filter(is_missing, { "alpha", "beta" })
  end)
  M.sees(modules, function()
    return vim.tbl_map(function(diagnostic)
      return diagnostic.message:match('^Import "(.*)" could not be resolved')
    end, vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR }))
  end)
end

--- What a Python expression is in a new `:terminal`.
function M.in_terminal(expression)
  local file = vim.fn.tempname()
  vim.cmd("split | terminal")
  local code = ("import json, os, sys; print(json.dumps(%s))"):format(expression)
  vim.fn.chansend(vim.bo.channel, ("python3 -c '%s' > %s; exit\n"):format(code, file))
  M.same({ 0 }, vim.fn.jobwait({ vim.bo.channel }, 60000))
  vim.cmd("wincmd b | silent only")
  return vim.json.decode(vim.fn.readblob(file))
end

--- Runs a command behind Neovim's back.
function M.run(argv)
  local result = vim.system(argv):wait()
  assert(result.code == 0, result.stderr)
end

--- The process ids of the wsp servers that Neovim has started.
function M.servers()
  return vim.tbl_filter(function(pid)
    return (vim.api.nvim_get_proc(pid) or {}).name == "wsp"
  end, vim.api.nvim_get_proc_children(vim.fn.getpid()))
end

return M
