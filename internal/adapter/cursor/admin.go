package cursor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"drawdown/delegate"
	"drawdown/internal/ingest"
	"drawdown/pricing"
)

const (
	adminKeyVariable = "CURSOR_ADMIN_API_KEY"
	// AdminWindow is the longest range that every route of the Admin API is known to take.
	AdminWindow = 30 * 24 * time.Hour
	pageSize    = 1000
	maxPages    = 10_000
	maxTries    = 6
	longestWait = 5 * time.Minute
)

// Admin reads a team's usage from the Admin API.
type Admin struct {
	client Client
	// Waiting, when set, is told before each pause.
	Waiting func(reason error, pause time.Duration)
}

// NewAdmin takes the team's key from the environment.
func NewAdmin(env delegate.Environ) (Admin, error) {
	key := strings.TrimSpace(env.Get(adminKeyVariable))
	if key == "" {
		return Admin{}, errors.New("set " + adminKeyVariable + " to a team's admin key; without a team, import an export instead")
	}
	return Admin{client: Client{base: cmp.Or(backend(env, nil), publicAPI), key: key}}, nil
}

func (a Admin) post(ctx context.Context, path string, body, into any) error {
	for try := 1; ; try++ {
		err := a.client.call(ctx, path, body, into)
		reply, answered := errors.AsType[*APIError](err)
		switch {
		case !answered:
			return err
		case reply.Status == http.StatusUnauthorized:
			return fmt.Errorf("%s is revoked or mistyped: %w", adminKeyVariable, err)
		case reply.Status == http.StatusForbidden:
			return fmt.Errorf("%s is not the admin key of a team whose plan has the Admin API: %w", adminKeyVariable, err)
		case reply.Status != http.StatusTooManyRequests && reply.Status < 500, try == maxTries, reply.RetryAfter > longestWait:
			return err
		}
		pause := reply.RetryAfter
		if pause < 0 {
			pause = time.Second << (try - 1)
		}
		if a.Waiting != nil {
			a.Waiting(err, pause)
		}
		if err := Wait(ctx, pause); err != nil {
			return err
		}
	}
}

// Team is what Cursor says of a team's current cycle.
type Team struct {
	CycleStart time.Time `json:"cycle_start"`
	Members    []Member  `json:"members"`
}

// Member is one seat, with its limit on spending; nil is none.
type Member struct {
	Email string         `json:"email"`
	Limit *pricing.Money `json:"spend_limit"`
}

// Team asks for the cycle and the spend limits.
func (a Admin) Team(ctx context.Context) (Team, error) {
	team := Team{Members: []Member{}}
	for page := 1; ; page++ {
		var reply struct {
			SubscriptionCycleStart json.Number
			TotalPages             int
			TeamMemberSpend        []struct {
				Email                                                                       string
				EffectivePerUserLimitDollars, MonthlyLimitDollars, HardLimitOverrideDollars *pricing.Money
			}
		}
		if err := a.post(ctx, "/teams/spend", map[string]int{"page": page, "pageSize": pageSize}, &reply); err != nil {
			return team, err
		}
		if ms, err := reply.SubscriptionCycleStart.Int64(); err == nil && ms > 0 {
			team.CycleStart = time.UnixMilli(ms)
		}
		for _, m := range reply.TeamMemberSpend {
			member := Member{Email: m.Email}
			for _, limit := range []*pricing.Money{m.EffectivePerUserLimitDollars, m.MonthlyLimitDollars, m.HardLimitOverrideDollars} {
				if member.Limit == nil && limit != nil && *limit > 0 {
					member.Limit = limit
				}
			}
			team.Members = append(team.Members, member)
		}
		if page >= min(reply.TotalPages, maxPages) {
			return team, nil
		}
	}
}

// Import offers the batch every event from one instant through another, at most AdminWindow apart.
// After an error the batch holds only some, and must not be written: a later import would start after the gap.
func (a Admin) Import(ctx context.Context, batch *ingest.Batch, from, through, now time.Time) error {
	for page := 1; page <= maxPages; page++ {
		var reply struct {
			Pagination *struct {
				NumPages    int
				HasNextPage bool
			}
			UsageEvents []json.RawMessage
		}
		request := map[string]int64{"startDate": from.UnixMilli(), "endDate": through.UnixMilli(), "page": int64(page), "pageSize": pageSize}
		if err := a.post(ctx, "/teams/filtered-usage-events", request, &reply); err != nil {
			return err
		}
		if reply.Pagination == nil && reply.UsageEvents == nil {
			return errors.New("the Admin API's reply has neither events nor pages")
		}
		for i, raw := range reply.UsageEvents {
			e, err := adminEvent(raw)
			if err == nil {
				err = offer(batch, e.charge(SourceAdmin, now, batch.Catalog))
			}
			if err != nil {
				batch.Reject(fmt.Sprintf("the Admin API from %s, page %d", from.Format(time.DateOnly), page), i+1, err)
			}
		}
		// A page can be empty and still have others after it.
		if p := reply.Pagination; p == nil || !p.HasNextPage || len(reply.UsageEvents) == 0 && page >= p.NumPages {
			batch.Offer(reach(SourceAdmin, "", through))
			return nil
		}
	}
	return fmt.Errorf("the Admin API gave more than the limit of %d pages for 30 days", maxPages)
}

func adminEvent(raw []byte) (event, error) {
	var in struct {
		Timestamp                              json.Number
		UserEmail, Model, Kind, ConversationID string
		ChargedCents                           *cents
		TokenUsage                             struct {
			tokenUsage
			TotalCents *cents
		}
	}
	if err := json.Unmarshal(raw, &in); err != nil {
		return event{}, err
	}
	ms, err := in.Timestamp.Int64()
	if err != nil {
		return event{}, fmt.Errorf("its timestamp %.40q is not a count of milliseconds", in.Timestamp)
	}
	return event{
		at: time.UnixMilli(ms).UTC(), user: in.UserEmail, kind: in.Kind, model: in.Model, conversation: in.ConversationID, tokens: in.TokenUsage.tokens(),
		cost: (*pricing.Money)(cmp.Or(in.TokenUsage.TotalCents, in.ChargedCents)), charged: (*pricing.Money)(in.ChargedCents),
	}, nil
}
