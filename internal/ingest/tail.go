// Package ingest reads growing log files a little at a time, and gathers what an import adds to the ledger.
// It knows no log's format.
package ingest

import (
	"errors"
	"fmt"
	"io"
	"os"

	"drawdown/internal/textfile"
)

// MaxLineBytes is the longest log line that is read. Lines with images in them reach a few MiB.
const MaxLineBytes = 64 << 20

var errLineTooLong = fmt.Errorf("longer than the limit of %d MiB", MaxLineBytes>>20)

// Follower follows files while an agent writes them.
type Follower struct {
	offsets map[string]int64
	lines   *textfile.Lines
}

// Read calls each for every whole line that path has gained since the last call. A missing file has none.
// A line past the limit is skipped, and is then the error.
func (f *Follower) Read(path string, each func(line []byte)) error {
	if f.offsets == nil {
		f.offsets, f.lines = map[string]int64{}, textfile.NewLines(nil, MaxLineBytes)
	}
	start := f.offsets[path]
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) || err == nil && info.Size() <= start {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	f.lines.Reset(io.NewSectionReader(file, start, 1<<62))
	var skipped error
	for {
		line, err := f.lines.Next()
		if errors.Is(err, io.EOF) || f.lines.Unfinished {
			return skipped
		}
		switch {
		case err == nil:
			each(line)
		case errors.Is(err, textfile.ErrTooLong):
			skipped = errLineTooLong
		default:
			return err
		}
		f.offsets[path] = start + f.lines.Offset
	}
}
