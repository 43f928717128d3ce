// Package textfile reads text as people really save it, in bounded memory.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns r as UTF-8, without a byte order mark.
func Decode(r *bufio.Reader) io.Reader {
	head, _ := r.Peek(4)
	if bytes.HasPrefix(head, []byte("\ufeff")) {
		_, _ = r.Discard(3) // just peeked
		return r
	}
	if order, ok := utf16Order(head); ok {
		return transform.NewReader(r, unicode.UTF16(order, unicode.UseBOM).NewDecoder())
	}
	return r
}

// IsUTF16 reports whether a file that starts with these bytes is UTF-16.
func IsUTF16(head []byte) bool {
	_, ok := utf16Order(head)
	return ok
}

func utf16Order(head []byte) (unicode.Endianness, bool) {
	switch {
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}), len(head) >= 4 && head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		return unicode.LittleEndian, true
	case bytes.HasPrefix(head, []byte{0xfe, 0xff}), len(head) >= 4 && head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, false
}

// Read returns a whole file as UTF-8, and refuses one of more than limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadAll(f, path, limit)
}

// ReadAll is Read for a stream; name says in errors what it is.
func ReadAll(r io.Reader, name string, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(Decode(bufio.NewReader(r)), limit+1))
	if err == nil && int64(len(data)) > limit {
		err = fmt.Errorf("%s is larger than the limit of %d KiB", name, limit>>10)
	}
	return data, err
}

// ErrTooLong is returned for a line over the limit. The line is skipped, and reading can go on.
var ErrTooLong = errors.New("line too long")

// Lines splits a stream into lines.
type Lines struct {
	r     *bufio.Reader
	limit int
	long  []byte
	// Offset counts the bytes of the lines returned or skipped so far.
	Offset int64
	// Unfinished is set when the latest line ended with the stream rather than with a newline.
	Unfinished bool
}

// NewLines reads lines of up to limit bytes.
func NewLines(r io.Reader, limit int) *Lines {
	return &Lines{r: bufio.NewReaderSize(r, 256<<10), limit: limit}
}

// Reset starts on another stream and keeps the buffers.
func (l *Lines) Reset(r io.Reader) {
	l.r.Reset(r)
	l.Offset, l.Unfinished = 0, false
}

// Next returns the next line without its newline, or io.EOF. The bytes are valid until the next call.
func (l *Lines) Next() ([]byte, error) {
	line, err := l.r.ReadSlice('\n')
	size := len(line)
	if errors.Is(err, bufio.ErrBufferFull) {
		l.long = append(l.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = l.r.ReadSlice('\n')
			if size += len(line); size <= l.limit+1 {
				l.long = append(l.long, line...)
			}
		}
		line = l.long
	}
	if err != nil && (size == 0 || !errors.Is(err, io.EOF)) {
		return nil, err
	}
	l.Offset += int64(size)
	l.Unfinished = err != nil
	if size > l.limit+1 {
		return nil, ErrTooLong
	}
	return bytes.TrimSuffix(line, []byte("\n")), nil
}
