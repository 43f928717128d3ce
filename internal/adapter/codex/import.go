package codex

import (
	"context"
	"path/filepath"

	"github.com/tidwall/gjson"

	"drawdown/delegate"
	"drawdown/internal/ingest"
)

// Logs imports Codex's logs.
type Logs struct{}

// Folders lists where Codex keeps them.
func (Logs) Folders(env delegate.Environ) []string { return logFolders(home(env)) }

func logFolders(home string) []string {
	return []string{filepath.Join(home, "sessions"), filepath.Join(home, "archived_sessions")}
}

// Recognises reports whether a line is from one of them.
func (Logs) Recognises(line gjson.Result) bool {
	return line.Get("payload").IsObject() && line.Get("type").Exists()
}

// Import offers the job's batch what is new. Call save once that is written.
func (Logs) Import(ctx context.Context, job *ingest.Job) (save func(*ingest.Job), err error) {
	logs, err := ingest.Scan[rollout](ctx, job)
	return logs.Save, err
}
