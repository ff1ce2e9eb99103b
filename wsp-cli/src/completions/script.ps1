# Load with: __PROGRAM__ completions powershell | Out-String | Invoke-Expression
Register-ArgumentCompleter -Native -CommandName '__PROGRAM__' -ScriptBlock {
    param($word, $ast, $cursor)
    $typed = @()
    $current = ''
    foreach ($element in $ast.CommandElements | Select-Object -Skip 1) {
        $isString = $element -is [System.Management.Automation.Language.StringConstantExpressionAst]
        $text = if ($isString) { $element.Value } else { $element.Extent.Text }
        if ($element.Extent.EndOffset -lt $cursor) {
            $typed += $text
        } elseif ($element.Extent.StartOffset -lt $cursor) {
            $current = $text
        }
    }
    $kind, $offers = & __COMMAND__ completions powershell '--' @typed "=$current" 2>$null
    foreach ($offer in $offers) {
        $quoted, $shown, $about = $offer.Split("`t")
        if (-not $about) { $about = $shown }
        [System.Management.Automation.CompletionResult]::new($quoted, $shown, 'ParameterValue', $about)
    }
    # With no output at all, PowerShell offers files.
    if ($kind -ne 'files' -and -not $offers) { '' }
}
