package main

import (
	"bufio"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"drawdown/internal/adapter/cursor"
)

func newSetup(e *env) *cobra.Command {
	var login, yes bool
	sdk := &cobra.Command{
		Use:     "cursor-sdk",
		Short:   "Install Cursor's SDK into drawdown's own folder",
		Long:    "Install the pinned @cursor/sdk into drawdown's own folder, once. It needs npm, and Node 22.13 or later.",
		Example: "  drawdown setup cursor-sdk --login",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runSetup(cmd.Context(), e, login, yes) },
	}
	sdk.Flags().BoolVar(&login, "login", false, "also run the SDK's own login, after asking")
	sdk.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return parent(&cobra.Command{Use: "setup", Short: "Install what a provider needs", Example: "  drawdown setup cursor-sdk"}, sdk)
}

func runSetup(ctx context.Context, e *env, login, yes bool) error {
	a, err := e.app()
	if err != nil {
		return err
	}
	if login && !yes && !isTerminal(e.stdin) {
		return errors.New("--login asks first, and there is no terminal to ask on: pass --yes")
	}
	dir, fetched, err := a.CursorSDK().Install(ctx, a.Environ, e.stderr)
	if err != nil {
		return err
	}
	login = login && (yes || e.confirm("This opens Cursor's login, makes an API key and stores it in ~/.cursor/sdk, in place of any there. Go on?"))
	if login {
		if err := a.LogInToCursor(ctx, e.stderr); err != nil {
			return err
		}
	}
	if e.json {
		return e.writeJSON(map[string]any{"version": cursor.SDKVersion, "folder": dir, "installed_now": fetched, "logged_in_now": login})
	}
	return e.say("@cursor/sdk %s is in %s; `drawdown doctor --provider cursor-sdk` checks the rest", cursor.SDKVersion, dir)
}

// confirm takes anything but yes for no.
func (e *env) confirm(question string) bool {
	yes, _ := ask(e, bufio.NewScanner(e.stdin), question+" [y/N]", "n", func(answer string) (bool, error) {
		return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), nil
	})
	return yes
}
