package app

import (
	"drawdown/delegate"
	"drawdown/internal/adapter/claude"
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
