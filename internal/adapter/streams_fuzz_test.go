package adapter_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"drawdown/delegate"
	"drawdown/internal/adapter/claude"
	"drawdown/internal/adapter/codex"
	"drawdown/internal/adapter/cursor"
	"drawdown/internal/adapter/exec"
	"drawdown/ledger"
)

// link takes records as a run's account does, and counts what a session does.
type link struct {
	t                *testing.T
	refused, prompts int
}

func (l *link) Send(data []byte) { l.prompts += strings.Count(string(data), prompt) }

func (l *link) SendJSON(value any) {
	data, err := json.Marshal(value)
	require.NoError(l.t, err)
	l.Send(data)
}

func (l *link) Record(r ledger.Record) error {
	r.At, r.Service, r.Basis = cmp.Or(r.At, time.Now()), "s", cmp.Or(r.Basis, ledger.Unknown)
	err := r.Validate()
	if err == nil {
		_, err := ledger.Parse(r.Line().Text)
		require.NoError(l.t, err)
	} else if r.Kind == ledger.KindCharge {
		l.refused++
	}
	return err
}

func (*link) CloseInput()             {}
func (*link) Done()                   {}
func (*link) Identify(string, string) {}
func (*link) Count(int64, int64)      {}
func (*link) Used(delegate.Step)      {}
func (*link) Reconnecting(bool)       {}
func (*link) Warn(string)             {}

const prompt = "the-one-and-only-prompt"

// fuzzStream feeds a session what its agent might print. No process is started.
func fuzzStream(f *testing.F, provider delegate.Provider, key string) {
	home := f.TempDir()
	program := filepath.Join(home, "agent")
	require.NoError(f, os.WriteFile(program, nil, 0o700))
	f.Fuzz(func(t *testing.T, stream string, exitCode int8) {
		session, err := provider.Prepare(t.Context(), &delegate.Job{
			Request: delegate.Request{Mode: delegate.Agent, Dir: home}, ID: "run_a", Prompt: prompt, Model: delegate.Model{ID: "m"},
			Profile: delegate.Profile{Command: []string{program}}, Environ: delegate.Environ{"HOME=" + home, key + "=made-up"},
		})
		require.NoError(t, err)
		l, acks, anyObject := &link{t: t}, 0, false
		session.Begin(l)
		if steerer, ok := session.(delegate.Steerer); ok {
			steerer.Steer(delegate.Steer{Text: "Also this", Ack: func(bool) { acks++ }})
		}
		for line := range strings.Lines(stream) {
			if gjson.Get(line, "result.thread.path").Exists() {
				t.Skip("it would name a file outside the test's own")
			}
			anyObject = anyObject || strings.Contains(line, "{")
			session.Receive([]byte(strings.TrimSuffix(line, "\n")))
		}
		outcome := session.End(delegate.Exit{Code: int(exitCode)})

		require.LessOrEqual(t, l.prompts, 1, "a prompt is paid for, so it is sent once")
		require.LessOrEqual(t, acks, 1, "a message is answered once")
		require.False(t, outcome.Complete && l.refused > 0, "a cost with a charge missing is a floor")
		if outcome.Err == nil {
			require.True(t, anyObject, "noise is no success")
		} else {
			require.NotEmpty(t, outcome.Err.Code)
			require.NotEmpty(t, outcome.Err.Message)
		}
	})
}

func FuzzClaudeStream(f *testing.F) {
	f.Add(lines(
		`{"type":"system","subtype":"init","model":"m"}`,
		`{"type":"stream_event","event":{"type":"message_start"}}`,
		`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","name":"Edit","input":{"file_path":"a"}}]}}`,
		`{"type":"user","uuid":"u","message":{"content":[{"type":"tool_result","tool_use_id":"t"}]}}`,
		`{"type":"stream_event","event":{"type":"message_delta"}}`,
		`{"type":"rate_limit_event","rate_limit_info":{"unifiedWindows":{"five_hour":{"utilization":0.4,"resetsAt":1796119100}}}}`,
		`{"type":"result","result":"Done.","modelUsage":{"m":{"inputTokens":999999999999,"outputTokens":5}}}`), int8(0))
	f.Add(`{"type":"result","is_error":true,"errors":["no"],"model_usage_since_last_result":{"m":{"inputTokens":1e13}}}`, int8(1))
	fuzzStream(f, claude.Provider{}, "ANTHROPIC_API_KEY")
}

func FuzzCodexStream(f *testing.F) {
	start := lines(`{"id":0,"result":{}}`, `{"id":1,"result":{}}`, `{"id":2,"result":{"thread":{"id":"t"},"model":"m"}}`, `{"id":3,"result":{"turn":{"id":"1"}}}`, `{"id":4,"result":{}}`)
	f.Add(start+lines(
		`{"id":7,"method":"item/requestApproval"}`,
		`{"method":"item/completed","params":{"threadId":"t","item":{"type":"fileChange","status":"completed","changes":[{"path":"a"}]}}}`,
		`{"method":"item/completed","params":{"threadId":"t","item":{"type":"agentMessage","text":"Done."}}}`,
		`{"method":"turn/completed","params":{"threadId":"t","turn":{"status":"completed"}}}`), int8(0))
	f.Add(start+lines(`{"method":"turn/completed","params":{"threadId":"t","turn":{"status":"failed","error":{"codexErrorInfo":{"x":{"httpStatusCode":429}}}}}}`), int8(1))
	f.Add(start+start, int8(0))
	f.Add(`{"id":1e999,"method":"m"}`, int8(0))
	fuzzStream(f, codex.Provider{}, "CODEX_API_KEY")
}

func FuzzCursorCLIStream(f *testing.F) {
	captured, err := os.ReadFile("../../fixtures/cursor-cli/edit.jsonl")
	require.NoError(f, err)
	f.Add(string(captured), int8(0))
	f.Add(`{"type":"result","is_error":true,"result":"rate limit","usage":{"inputTokens":10000000000000}}`, int8(1))
	f.Add(lines(`{"type":"result","request_id":"a","usage":{"inputTokens":-1}}`, `{"type":"result","request_id":"b","usage":{"inputTokens":1}}`), int8(0))
	fuzzStream(f, cursor.CLI{StateDir: f.TempDir()}, "CURSOR_API_KEY")
}

func FuzzExecStream(f *testing.F) {
	f.Add(lines(
		`{"type":"started","conversation":"c","model":"m"}`, `{"type":"tool","name":"edit","wrote":"a"}`, `{"type":"steered","id":0,"delivered":true}`,
		`{"type":"usage","id":"u","tokens":{"input":10,"output":4,"reasoning":2},"drawn":"999999.5","billed":0}`, `{"type":"usage","pending":true,"tier":"fast"}`,
		`{"type":"result","ok":true,"text":"Done.","complete":true}`), int8(0))
	f.Add(`{"type":"result","ok":false,"error":{"code":"rate_limited","message":"later"}}`, int8(1))
	fuzzStream(f, exec.Provider{}, "UNUSED")
}
