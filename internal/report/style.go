package report

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Style is what an output can show. The zero value is plain text of any width, as for a pipe.
type Style struct {
	Color bool
	Width int
}

func (s Style) paint(code, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[m"
}

func (s Style) bold(text string) string { return s.paint("1", text) }
func (s Style) dim(text string) string  { return s.paint("2", text) }
func (s Style) bad(text string) string  { return s.paint("1;31", text) }
func (s Style) good(text string) string { return s.paint("1;32", text) }
func (s Style) warn(text string) string { return s.paint("1;33", text) }

// wrap breaks a sentence to fit, indenting all lines but the first.
func (s Style) wrap(text, indent string) string {
	if s.Width <= len(indent) {
		return text
	}
	return strings.ReplaceAll(ansi.Wordwrap(text, s.Width-len(indent), ""), "\n", "\n"+indent)
}
