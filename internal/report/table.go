package report

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"drawdown/internal/words"
)

// Table is rows of text. A heading that begins with > aligns its column right.
type Table struct {
	Headings []string
	Rows     [][]string
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Write writes the table in aligned columns.
func (t Table) Write(w io.Writer, style Style) error {
	p := &page{style: style}
	p.table("", t)
	return p.writeTo(w)
}

func heading(text string) (label string, right bool) { return strings.CutPrefix(text, ">") }

func (p *page) table(indent string, t Table) {
	widths, labels := make([]int, len(t.Headings)), make([]string, len(t.Headings))
	for i := range labels {
		labels[i], _ = heading(t.Headings[i])
	}
	for _, row := range append([][]string{labels}, t.Rows...) {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(words.Line(cell)))
		}
	}
	layOut := func(row []string) string {
		cells := make([]string, len(row))
		for i, cell := range row {
			cell = words.Line(cell)
			padding := strings.Repeat(" ", widths[i]-ansi.StringWidth(cell))
			if _, right := heading(t.Headings[i]); right {
				cells[i] = padding + cell
			} else {
				cells[i] = cell + padding
			}
		}
		return strings.TrimRight(strings.Join(cells, "  "), " ")
	}
	p.line(indent + p.style.dim(layOut(labels)))
	for _, row := range t.Rows {
		p.line(indent + layOut(row))
	}
}
