package statement

import (
	"time"

	"drawdown/pricing"
)

// Answer is one of the gate's three answers.
type Answer string

// The answers. Unknown means that the gate cannot tell.
const (
	Pass    Answer = "pass"
	Fail    Answer = "fail"
	Unknown Answer = "unknown"
)

// Verdict is the gate's answer: the worst of its reasons.
type Verdict struct {
	Answer Answer    `json:"verdict"`
	AsOf   time.Time `json:"as_of"`
	// Remaining is the least that is left in any checked pool.
	Remaining *pricing.Money `json:"remaining"`
	Reasons   []Reason       `json:"reasons"`
	Pools     []Pool         `json:"pools"`
	Warnings  []Warning      `json:"warnings"`
}

// Reason is the answer for one limit on one pool.
type Reason struct {
	Pool string `json:"pool"`
	// Limit is the name of the flag, such as "min-remaining".
	Limit   string `json:"limit"`
	Answer  Answer `json:"verdict"`
	Message string `json:"message"`
}
