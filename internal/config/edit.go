package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"drawdown/internal/atomicfile"
	"drawdown/internal/textfile"
)

// AddPlans appends pools to a config file, which it starts when there is none. All that is there stays as it is.
func AddPlans(path string, choices []Choice, builtins Builtins) (created bool, err error) {
	data, err := textfile.Read(path, maxFileBytes)
	if created = errors.Is(err, os.ErrNotExist); created {
		data = []byte(template)
	} else if err != nil {
		return false, fmt.Errorf("read the config: %w", err)
	}
	c, err := Parse(path, data, builtins)
	if err != nil || !created && len(choices) == 0 {
		return false, err
	}
	newline := "\n"
	if bytes.Contains(data, []byte("\r\n")) {
		newline = "\r\n"
	}
	for _, choice := range choices {
		for _, plan := range c.Plans {
			if plan.Name == choice.Service || plan.Filter.Service == choice.Service && plan.Fee != nil {
				return false, fmt.Errorf("%s was not added, nor anything else: pool %q is already the plan for %s; edit it in %s", choice.Name, plan.Name, choice.Service, path)
			}
		}
		if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
			data = append(data, newline...)
		}
		data = append(data, strings.ReplaceAll(choice.pools(), "\n", newline)...)
		if c, err = Parse(path, data, builtins); err != nil {
			return false, fmt.Errorf("%s was not added, since the config would no longer load: %w", choice.Name, err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	return created, atomicfile.Write(path, data, 0o644)
}
