package app

import (
	"encoding/json"
	"fmt"
	"os"

	"drawdown/delegate"
)

// openLog checks the log file, if there is one, so that a bad path refuses a run rather than losing its log.
func (a *App) openLog() (func(delegate.Event), error) {
	path := a.Environ.Expand(a.options.LogFile)
	if path == "" {
		return nil, nil
	}
	open := func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600) }
	file, err := open()
	if err != nil {
		return nil, fmt.Errorf("--log-file: %w", err)
	}
	return func(event delegate.Event) {
		// Opened for each line, so that the file can be rotated under a long run. A run does not fail for its log.
		if file, err := open(); err == nil {
			_, _ = json.NewEncoder(file).Encode(event), file.Close()
		}
	}, file.Close()
}
