package app

import (
	"drawdown/delegate"
	"drawdown/internal/adapter/claude"
	"drawdown/internal/adapter/codex"
	"drawdown/internal/adapter/cursor"
	"drawdown/internal/adapter/exec"
	"drawdown/internal/config"
)

// providerType is one kind of agent: its defaults, and how to make its provider.
type providerType struct {
	defaults delegate.Profile
	provider func(a *App, settings config.Provider) delegate.Provider
}

var providerTypes = map[string]providerType{
	config.TypeExec: {provider: func(_ *App, p config.Provider) delegate.Provider { return exec.Provider{Can: p.Capabilities} }},
	"claude":        {delegate.Profile{Service: claude.Service}, func(*App, config.Provider) delegate.Provider { return claude.Provider{} }},
	"codex":         {delegate.Profile{Service: codex.Service}, func(*App, config.Provider) delegate.Provider { return codex.Provider{} }},
	"cursor-cli":    {cursor.CLIDefaults, func(a *App, _ config.Provider) delegate.Provider { return cursor.CLI{StateDir: a.Paths.State} }},
	cursorSDK:       {cursor.SDKDefaults, func(a *App, _ config.Provider) delegate.Provider { return a.CursorSDK() }},
}

// Builtins lists the providers that exist without any config.
func Builtins() config.Builtins {
	builtins := config.Builtins{}
	for name, kind := range providerTypes {
		if name != config.TypeExec {
			builtins[name] = config.Provider{Profile: kind.defaults}
		}
	}
	return builtins
}

func (a *App) provider(settings config.Provider) delegate.Provider {
	return providerTypes[settings.Type].provider(a, settings)
}
