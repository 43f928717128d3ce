package main

import "github.com/spf13/cobra"

// addBuiltins adds cobra's own help and completion commands, which come without examples, and gives them some.
func addBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"drawdown help":                  "  drawdown help runs wait",
		"drawdown completion":            "  source <(drawdown completion bash)",
		"drawdown completion bash":       "  drawdown completion bash > ~/.local/share/bash-completion/completions/drawdown",
		"drawdown completion zsh":        `  drawdown completion zsh > "${fpath[1]}/_drawdown"`,
		"drawdown completion fish":       "  drawdown completion fish > ~/.config/fish/completions/drawdown.fish",
		"drawdown completion powershell": "  drawdown completion powershell | Out-String | Invoke-Expression",
	}
	for _, cmd := range visibleCommands(root) {
		if example, ok := examples[cmd.CommandPath()]; ok {
			cmd.Example = example
		}
	}
}

// visibleCommands is cmd and all below it that are not hidden, parents first.
func visibleCommands(cmd *cobra.Command) []*cobra.Command {
	if cmd.Hidden {
		return nil
	}
	commands := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		commands = append(commands, visibleCommands(child)...)
	}
	return commands
}
