package main

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"drawdown/internal/app"
	"drawdown/internal/config"
)

type initOptions struct {
	plans    []config.Preset
	cycleDay int
	split    bool
}

func newInit(e *env) *cobra.Command {
	var o initOptions
	var names []string
	for _, preset := range config.Presets {
		names = append(names, preset.Name)
	}
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a config with your plans",
		Long: "Write a commented config, or add plans to the one that is there. On a terminal it asks.\n\nPlans:\n  " +
			strings.Join(names, "\n  "),
		Example: `  drawdown init
  drawdown init --plan cursor-ultra --plan claude-max --cycle-day 14`,
		Args: noArgs,
		RunE: func(*cobra.Command, []string) error { return runInit(e, o) },
	}
	flags := cmd.Flags()
	flags.Var(parsedFlag{"name", func(name string) error {
		preset, err := config.FindPreset(name)
		o.plans = append(o.plans, preset)
		return err
	}}, "plan", "add this plan (repeatable)")
	flags.Var(valueFlag(&o.cycleDay, "day", parseDay), "cycle-day", "the day of the month on which these plans renew (default 1)")
	flags.BoolVar(&o.split, "split", false, "give Cursor's Composer and Grok a pool of their own")
	return cmd
}

func parseDay(text string) (int, error) {
	day, err := strconv.Atoi(text)
	if err != nil || day < 1 || day > 31 {
		return 0, fmt.Errorf("%.40q is not a day of the month, from 1 to 31", text)
	}
	return day, nil
}

func runInit(e *env, o initOptions) error {
	paths, err := app.Locate(e.options)
	if err != nil {
		return err
	}
	choices, err := e.choosePlans(o)
	if err != nil {
		return err
	}
	hasCursor := slices.ContainsFunc(choices, func(c config.Choice) bool { return c.Service == "cursor" })
	if o.split && !hasCursor {
		return errors.New("--split is for Cursor plans, and none was given")
	}
	created, err := config.AddPlans(paths.Config, choices, app.Builtins())
	if err != nil {
		return err
	}
	if e.json {
		return e.writeJSON(map[string]any{"config": paths.Config, "created": created, "plans_added": len(choices)})
	}
	for _, choice := range choices {
		e.remark("Added %s, renewing on day %d.", choice.Name, choice.CycleDay)
	}
	if hasCursor && !o.split {
		e.remark("%s", config.SecondPoolNote)
	}
	if !created && len(choices) == 0 {
		return e.say("%s is unchanged; --plan adds to it", paths.Config)
	}
	return e.say("Wrote %s", paths.Config)
}

// choosePlans asks for whatever the flags left open, if there is someone to ask.
func (e *env) choosePlans(o initOptions) (choices []config.Choice, err error) {
	asking := isTerminal(e.stdin) && isTerminal(e.stderr) && !e.json
	answers := bufio.NewScanner(e.stdin)
	if asking && len(o.plans) == 0 {
		for i, preset := range config.Presets {
			e.remark("%3d  %-16s $%d a month", i+1, preset.Name, preset.Fee)
		}
		if o.plans, err = ask(e, answers, "Which plans do you have? (numbers or names; Enter for none)", "", parsePlans); err != nil {
			return nil, err
		}
	}
	for _, preset := range o.plans {
		choice := config.Choice{Preset: preset, CycleDay: max(o.cycleDay, 1), Split: o.split}
		if asking && o.cycleDay == 0 {
			if choice.CycleDay, err = ask(e, answers, "On which day of the month does "+preset.Name+" renew? [1]", "1", parseDay); err != nil {
				return nil, err
			}
		}
		choices = append(choices, choice)
	}
	return choices, nil
}

func parsePlans(text string) (plans []config.Preset, err error) {
	for name := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(config.Presets) {
			name = config.Presets[n-1].Name
		}
		preset, err := config.FindPreset(name)
		if err != nil {
			return nil, err
		}
		plans = append(plans, preset)
	}
	return plans, nil
}

// ask repeats a question until the answer parses.
func ask[T any](e *env, answers *bufio.Scanner, question, fallback string, parse func(string) (T, error)) (value T, err error) {
	for {
		fmt.Fprint(e.stderr, question, " ")
		if !answers.Scan() {
			return value, errors.New("no answer was given, so nothing was changed")
		}
		answer := strings.TrimSpace(answers.Text())
		if answer == "" {
			answer = fallback
		}
		if value, err = parse(answer); err == nil {
			return value, nil
		}
		e.remark("%s", err)
	}
}
