package redact

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSecretsGo(t *testing.T) {
	r := New([]string{"MY_KEY=plain words", "HTTPS_PROXY=http://me:hunter22@proxy:8080"}, "PASSED=tenant-name")
	for text, want := range map[string]string{
		"it was plain words, or plain+words":                   "it was [redacted], or [redacted]",
		"tenant-name and hunter22":                             "[redacted] and [redacted]",
		"CURSOR_API_KEY=abc next":                              "CURSOR_API_KEY=[redacted] next",
		"export DB_PASSWORD='two words'":                       "export DB_PASSWORD='[redacted]'",
		"password: swordfish":                                  "password: [redacted]",
		`{"apiKey": "abc", "n": 1}`:                            `{"apiKey": "[redacted]", "n": 1}`,
		`{\"access_token\":\"abc\"}`:                           `{\"access_token\":\"[redacted]\"}`,
		"GET /x?token=abc123&page=2":                           "GET /x?token=[redacted]&page=2",
		"Authorization: Bearer abc.def-1":                      "Authorization: Bearer [redacted]",
		"authorization: Basic dXNlcg==":                        "authorization: Basic [redacted]",
		"postgres://app:s3cret@db/x":                           "postgres://app:[redacted]@db/x",
		"use sk-ant-madeup-0123456789abcdef.":                  "use [redacted].",
		"id 0123456789abcdef0123456789abcdef":                  "id [redacted]",
		"https://x.test/hook/Zk3Jq9Lm2Xv8Bn4Tc7Wd1Ry6Hs5Gp0Fa": "https://x.test/hook/[redacted]",

		"a -----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY----- b": "a [redacted] b",
		"a -----BEGIN RSA PRIVATE KEY-----\nAAAA":                          "a [redacted]",
	} {
		assert.Equal(t, want, r.Text(text))
	}
}

func TestRandomTokensGo(t *testing.T) {
	r, survivors := New(nil), 0
	for i := range 1000 {
		sum := sha256.Sum256(fmt.Append(nil, i))
		if token := base64.RawURLEncoding.EncodeToString(sum[:]); strings.Contains(r.Text("got "+token+" back"), token) {
			survivors++
		}
	}
	assert.LessOrEqual(t, survivors, 10)
}

func TestOrdinaryTextSurvives(t *testing.T) {
	r := New([]string{"HOME=/home/dev", "LANG=en_US.UTF-8", "CLAUDE_CODE_MAX_OUTPUT_TOKENS=32000", "MY_KEY=1"})
	for _, text := range []string{
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8 and " + strings.Repeat("0a", 32),
		"/home/dev/src/components/UserProfileSettings/UserProfileSettingsContainer2.test.tsx:41",
		"src/main/java/com/example/OAuth2AuthorizationRequestRedirectFilter",
		"internal/adapter/claude/transcript_reader_v2_test",
		"conversation agent-15eaae24-c763-4a03-90c9-ff3aa372a33a, 1 of 2",
		"TestClaudeStopsSpendingWhenDrawdownIsKilled passed",
		"the token: expired. Send a bearer token.",
		"max_tokens = 4096; if token == nil; apiKey := os.Getenv(name); TOKEN=$OTHER",
		"key_rotation_interval_seconds",
	} {
		assert.Equal(t, text, r.Text(text))
	}
}

func TestKeyShowsLittle(t *testing.T) {
	assert.Equal(t, "crsr… (21 characters)", Key("crsr_0123456789abcdef"))
	assert.Equal(t, "… (3 characters)", Key("abc"))
}
