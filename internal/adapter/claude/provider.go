package claude

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/google/uuid"

	"drawdown/delegate"
)

var (
	credentials = []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
	}
	// settings leaves out what a Claude Code that runs drawdown sets for its own session.
	settings = []string{
		"CLAUDE_CONFIG_DIR", "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_*",
		"ANTHROPIC_BEDROCK_*", "ANTHROPIC_VERTEX_*", "ANTHROPIC_FOUNDRY_*", "CLAUDE_CODE_DISABLE_*", "CLAUDE_CODE_MAX_*",
		"CLAUDE_CODE_CLIENT_*", "CLAUDE_CODE_SUBAGENT_MODEL", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY",
		"DISABLE_ERROR_REPORTING", "DISABLE_PROMPT_CACHING", "API_TIMEOUT_MS",
	}
)

const readOnlyTools = "Read,Grep,Glob,WebSearch,WebFetch"

// Provider runs the Claude Code CLI.
type Provider struct{}

// Capabilities lists what Claude Code can do.
func (Provider) Capabilities() []delegate.Capability {
	return []delegate.Capability{delegate.CanReadOnly, delegate.CanResume, delegate.CanLimitCost}
}

// Prepare finds the CLI and a credential, and builds its command line.
func (Provider) Prepare(ctx context.Context, job *delegate.Job) (delegate.Session, error) {
	command, err := findCommand(job)
	if err != nil {
		return nil, err
	}
	if len(job.Environ.Pick(credentials...)) == 0 && !loggedIn(ctx, job, command) {
		return nil, delegate.Failure(delegate.CodeNoKey, "set ANTHROPIC_API_KEY, or log in with `claude auth login`")
	}
	log, sessionFlag := newSessionLog(configDir(job.Environ), cmp.Or(job.Resume, uuid.NewString())), "--session-id"
	if job.Resume != "" {
		if sessionFlag = "--resume"; len(log.files()) == 0 {
			return nil, delegate.Errorf(delegate.CodeInvalidRequest, "Claude Code has no conversation %s in %s", job.Resume, log.root)
		}
	}
	command.Args = append(command.Args, "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json",
		"--include-partial-messages", sessionFlag, log.id)
	if job.Model.ID != "" {
		command.Args = append(command.Args, "--model", job.Model.ID)
	}
	for name, value := range job.Model.Params {
		if name != "effort" {
			return nil, delegate.Errorf(delegate.CodeInvalidRequest, "Claude Code has no model parameter %q; it has only effort", name)
		}
		command.Args = append(command.Args, "--effort", value)
	}
	if job.Mode == delegate.Agent {
		command.Args = append(command.Args, "--permission-mode", "acceptEdits", "--allowedTools", "Bash")
	} else {
		command.Args = append(command.Args, "--permission-mode", "dontAsk", "--strict-mcp-config",
			"--tools", readOnlyTools, "--allowedTools", "WebSearch")
	}
	return &session{job: job, command: command, log: log}, nil
}

func findCommand(job *delegate.Job) (delegate.Command, error) {
	command, err := job.Executable([]string{"claude"}, []string{"~/.local/bin", "~/.claude/local"}, "install Claude Code")
	command.Env = append(job.Environ.Pick(credentials...), job.Environ.Pick(settings...)...)
	if job.Environ.Get("CLAUDE_CONFIG_DIR") != "" { // a relative one would mean another folder to the child
		command.Env = append(command.Env, "CLAUDE_CONFIG_DIR="+configDir(job.Environ))
	}
	if runtime.GOOS == "darwin" { // the keychain files its login under the user's name
		command.Env = append(command.Env, job.Environ.Pick("USER")...)
	}
	return command, err
}

func configDir(env delegate.Environ) string {
	dir, _ := filepath.Abs(cmp.Or(env.Expand(env.Get("CLAUDE_CONFIG_DIR")), filepath.Join(env.Home(), ".claude")))
	return dir
}

// loggedIn asks the CLI, since its login may be in the system's keychain. This calls no API.
func loggedIn(ctx context.Context, job *delegate.Job, command delegate.Command) bool {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	status := exec.CommandContext(ctx, command.Path, append(command.Args, "auth", "status")...)
	status.Dir, status.Env = job.Dir, append([]string{}, job.ChildEnviron(command)...)
	return status.Run() == nil
}
