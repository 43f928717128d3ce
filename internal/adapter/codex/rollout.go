// Package codex holds all that drawdown knows of the Codex CLI: how to run it, and how to read its logs.
package codex

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"drawdown/internal/jsonline"
	"drawdown/ledger"
	"drawdown/pricing"
)

const (
	// Service is whose allowance Codex draws on.
	Service = "codex"
	source  = "codex-log"
)

// rollout reads one log file, line by line. Its fields are all that a later read needs to go on.
type rollout struct {
	// Session is the root thread, which a subagent's file shares with its parent's.
	Session string
	// Family names the calls of logs too old to have turn ids, so that a fork's replay gets its parent's names.
	Family string
	Dir    string
	Model  string
	Tier   string
	Turn   string
	// Recorded means that this turn has usage records, which its token counts only repeat.
	Recorded bool
	// Counted is the latest call that a token count gave, in case its record follows.
	Counted pricing.Tokens
	Total   pricing.Tokens
	// Unfinished means that the latest turn has not come to its own end.
	Unfinished bool
}

// bulky marks the lines that hold the conversation itself, and nothing that is counted.
var bulky = []byte(`"type":"response_item"`)

// Folder is where the thread began.
func (r *rollout) Folder() string { return r.Dir }

// Read returns the call or the quota readings that one line shows.
func (r *rollout) Read(line []byte) ([]ledger.Record, error) {
	if bytes.Contains(line[:min(len(line), 100)], bulky) {
		return nil, nil
	}
	entry := jsonline.Parse(line)
	if !entry.Exists() && bytes.Contains(line, []byte(`_tokens"`)) {
		return nil, errors.New("not JSON")
	}
	var kind, stamp string
	var payload gjson.Result
	var numbered bool
	entry.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			kind = value.Str
		case "timestamp":
			stamp = value.Str
		case "ordinal":
			numbered = true
		case "payload":
			payload = value
		}
		return true
	})
	if kind == "event_msg" {
		kind = payload.Get("type").Str
	}
	var records []ledger.Record
	at, timeErr := time.Parse(time.RFC3339, stamp)
	switch kind {
	case "token_usage_record":
		records = r.record(payload, at)
	case "token_count":
		records = append(r.count(payload.Get("info"), at, numbered), quotas(payload.Get("rate_limits"), at)...)
	default:
		r.follow(kind, payload)
	}
	if len(records) > 0 && timeErr != nil {
		return nil, fmt.Errorf("its timestamp %.40q is not a time", stamp)
	}
	return records, nil
}

// follow keeps up with the thread, the turn and the model.
func (r *rollout) follow(kind string, payload gjson.Result) {
	switch kind {
	case "session_meta": // a subagent's file repeats its parent's after its own
		id := payload.Get("id").Str
		r.Session = cmp.Or(r.Session, payload.Get("session_id").Str, payload.Get("source.subagent.thread_spawn.parent_thread_id").Str, id)
		r.Family, r.Dir = cmp.Or(payload.Get("forked_from_id").Str, id), cmp.Or(r.Dir, payload.Get("cwd").Str)
		r.Session, r.Family, r.Dir = strings.Clone(r.Session), strings.Clone(r.Family), strings.Clone(r.Dir) // the line is long
	case "task_started":
		r.Turn, r.Recorded, r.Counted, r.Unfinished = payload.Get("turn_id").Str, false, pricing.Tokens{}, true
	case "task_complete":
		r.Unfinished = false
	case "turn_context":
		r.Turn, r.Model, r.Dir = cmp.Or(payload.Get("turn_id").Str, r.Turn), cmp.Or(payload.Get("model").Str, r.Model), cmp.Or(r.Dir, payload.Get("cwd").Str)
		if tier := payload.Get("service_tier"); tier.Exists() {
			r.Tier = tierName(tier.Str)
		}
	case "thread_settings_applied":
		r.Tier = tierName(payload.Get("thread_settings.service_tier").Str)
	}
}

func tierName(serviceTier string) string {
	switch serviceTier {
	case "default", "auto", "standard":
		return ""
	case "priority":
		return "fast"
	}
	return serviceTier
}

func (r *rollout) record(payload gjson.Result, at time.Time) []ledger.Record {
	tokens, counted := readTokens(payload.Get("usage")), r.Counted
	r.Recorded, r.Counted = true, pricing.Tokens{}
	if tokens == counted {
		return nil
	}
	id := cmp.Or(payload.Get("response_id").Str, cmp.Or(r.Turn, r.Family)+":"+at.Format(time.RFC3339Nano))
	return r.call(id, cmp.Or(payload.Get("model").Str, r.Model), tokens, at)
}

// count reads the cumulative counters of logs that have no usage records. They repeat, and a fork replays them.
func (r *rollout) count(info gjson.Result, at time.Time, numbered bool) []ledger.Record {
	before, total := r.Total, readTokens(info.Get("total_token_usage"))
	if total == before || total == (pricing.Tokens{}) {
		return nil
	}
	r.Total = total
	tokens := total.Beyond(before)
	if last := info.Get("last_token_usage"); last.IsObject() {
		tokens = readTokens(last)
	}
	inherited := numbered && before == pricing.Tokens{} && tokens != total // a new fork's counters start at its parent's
	if r.Recorded || inherited {
		return nil
	}
	r.Counted = tokens
	return r.call(fmt.Sprintf("%s:%d:%d", cmp.Or(r.Turn, r.Family), total.Prompt(), total.Output), r.Model, tokens, at)
}

func (r *rollout) call(id, model string, tokens pricing.Tokens, at time.Time) []ledger.Record {
	if tokens == (pricing.Tokens{}) {
		return nil
	}
	return []ledger.Record{{
		Kind: ledger.KindCharge, ID: "codex:" + id, At: at, Service: Service, Source: source,
		Model: strings.Clone(model), Tier: r.Tier, Conversation: r.Session, Tokens: tokens,
	}}
}

// readTokens takes the cached tokens out of the input, which includes them.
func readTokens(usage gjson.Result) (t pricing.Tokens) {
	usage.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "input_tokens":
			t.Input = jsonline.Count(value)
		case "cached_input_tokens":
			t.CacheRead = jsonline.Count(value)
		case "cache_write_input_tokens":
			t.CacheWrite = jsonline.Count(value)
		case "output_tokens":
			t.Output = jsonline.Count(value)
		case "reasoning_output_tokens":
			t.Reasoning = jsonline.Count(value)
		}
		return true
	})
	if t.Input > 0 {
		t.Input = max(t.Input-t.CacheRead-t.CacheWrite, 0)
	}
	t.Reasoning = min(t.Reasoning, max(t.Output, 0))
	return t
}

// quotas reads the plan's own windows, and not those that single models have besides.
func quotas(limits gjson.Result, at time.Time) (readings []ledger.Record) {
	if !limits.IsObject() || cmp.Or(limits.Get("limit_id").Str, "codex") != "codex" {
		return nil
	}
	for _, name := range []string{"primary", "secondary"} {
		window := limits.Get(name)
		if used := window.Get("used_percent"); used.Type == gjson.Number {
			reading := ledger.NewQuota(Service, "", at, window.Get("window_minutes").Int(), used.Num, window.Get("resets_at").Int())
			if reading.Validate() == nil { // one that makes no sense carries no money, and can go
				readings = append(readings, reading)
			}
		}
	}
	return readings
}
