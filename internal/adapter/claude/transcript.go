// Package claude holds all that drawdown knows of Claude Code: how to run it, and how to read its logs.
package claude

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"drawdown/internal/jsonline"
	"drawdown/ledger"
	"drawdown/pricing"
)

const (
	// Service is whose allowance Claude Code draws on.
	Service = "claude"
	source  = "claude-log"
)

// transcript reads one log file, line by line. Its fields are all that a later read needs to go on.
type transcript struct {
	Session string
	Dir     string
	Began   time.Time
	Latest  time.Time
	// Fork means that the file continues another session, whose spending its totals include.
	Fork   bool
	Totals []totals
	// Unnamed is the latest call that had no request id.
	Unnamed unnamedCall
}

type unnamedCall struct {
	Message, UUID string
	Prompt        int64
}

// usageHint is in every line that has token counts, and cannot be inside a JSON string, where quotes are escaped.
var usageHint = []byte(`kens"`)

// Folder is where the session began.
func (t *transcript) Folder() string { return t.Dir }

// Read returns the calls that one line shows. A call recurs on several lines, with growing output.
func (t *transcript) Read(line []byte) ([]ledger.Record, error) {
	hasUsage := bytes.Contains(line, usageHint)
	awaited := len(t.Totals) > 0 && t.Totals[len(t.Totals)-1].Until.IsZero()
	if !hasUsage && !awaited && !t.Began.IsZero() && !t.Latest.IsZero() {
		return nil, nil
	}
	entry := jsonline.Parse(line)
	if !entry.Exists() {
		if hasUsage {
			return nil, errors.New("not JSON")
		}
		return nil, nil
	}
	var kind, stamp, session, request, uuid string
	var message gjson.Result
	entry.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			kind = value.Str
		case "timestamp":
			stamp = value.Str
		case "sessionId":
			session = value.Str
		case "requestId":
			request = value.Str
		case "uuid":
			uuid = value.Str
		case "message":
			message = value
		case "cwd":
			t.Dir = cmp.Or(t.Dir, strings.Clone(value.Str))
		case "subtype":
			t.Fork = t.Fork || value.Str == "compact_boundary" && t.Latest.IsZero() && len(t.Totals) == 0
		}
		return true
	})
	if session != "" && session != t.Session {
		t.Session = strings.Clone(session)
	}
	at, timeErr := time.Parse(time.RFC3339, stamp)
	if t.Began.IsZero() {
		t.Began = at
	}
	switch {
	case kind == "cost-state":
		t.addTotals(entry)
	case kind == "assistant":
		calls := t.calls(message, request, uuid, at)
		if len(calls) > 0 && timeErr != nil {
			return nil, fmt.Errorf("its timestamp %.40q is not a time", stamp)
		}
		return calls, nil
	case awaited && timeErr == nil:
		t.Totals = slices.Clone(t.Totals) // an import compares them with those that it began with
		t.Totals[len(t.Totals)-1].Until = at
		t.Latest = latest(t.Latest, at)
	}
	return nil, nil
}

func (t *transcript) calls(message gjson.Result, request, uuid string, at time.Time) []ledger.Record {
	var id, model string
	var usage gjson.Result
	message.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			id = value.Str
		case "model":
			model = strings.Clone(value.Str)
		case "usage":
			usage = value
		}
		return true
	})
	call := ledger.Record{Kind: ledger.KindCharge, At: at, Service: Service, Source: source, Model: model, Conversation: t.Session}
	iterations := readUsage(usage, &call)
	if model == "<synthetic>" || call.Tokens == (pricing.Tokens{}) {
		return nil
	}
	t.Fork = t.Fork || t.Latest.IsZero() && at.Before(t.Began) // a copied line keeps its time
	t.Latest = latest(t.Latest, at)
	call.ID = "claude:" + id + ":" + request
	if request == "" || id == "" {
		call.ID = "claude:" + t.nameUnnamed(id, cmp.Or(uuid, t.Session+":"+id+":"+at.Format(time.RFC3339Nano)), call.Tokens.Prompt())
	}

	calls := []ledger.Record{call}
	for i, iteration := range iterations.Array() {
		// The other iterations are parts of the call's own usage.
		if iteration.Get("type").Str == "advisor_message" {
			advice := ledger.Record{Kind: call.Kind, ID: fmt.Sprint(call.ID, ":", i), At: at, Service: Service, Source: source, Conversation: t.Session}
			advice.Model = iteration.Get("model").Str
			readUsage(iteration, &advice)
			calls = append(calls, advice)
		}
	}
	return calls
}

// nameUnnamed identifies a call by the uuid of its first line. Some gateways give every reply
// the same message id; the size of the prompt then tells one call from the next.
func (t *transcript) nameUnnamed(message, uuid string, prompt int64) string {
	last := &t.Unnamed
	if message == "" || last.Message != message || last.Prompt != prompt && last.Prompt != 0 && prompt != 0 {
		*last = unnamedCall{Message: message, UUID: uuid}
	}
	last.Prompt = max(last.Prompt, prompt)
	return last.UUID
}

func readUsage(usage gjson.Result, call *ledger.Record) (iterations gjson.Result) {
	tokens := &call.Tokens
	usage.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "input_tokens":
			tokens.Input = jsonline.Count(value)
		case "output_tokens":
			tokens.Output = jsonline.Count(value)
		case "cache_read_input_tokens":
			tokens.CacheRead = jsonline.Count(value)
		case "cache_creation_input_tokens":
			tokens.CacheWrite = jsonline.Count(value)
		case "cache_creation":
			tokens.CacheWrite1h = jsonline.Count(value.Get("ephemeral_1h_input_tokens"))
		case "output_tokens_details":
			tokens.Reasoning = jsonline.Count(value.Get("thinking_tokens"))
		case "server_tool_use":
			call.WebSearches = jsonline.Count(value.Get("web_search_requests"))
		case "speed":
			if value.Str == "fast" {
				call.Tier = "fast"
			}
		case "iterations":
			iterations = value
		}
		return true
	})
	tokens.CacheWrite1h, tokens.Reasoning = min(tokens.CacheWrite1h, tokens.CacheWrite), min(tokens.Reasoning, tokens.Output)
	return iterations
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
