package mcp

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"drawdown/internal/textfile"
)

const (
	maxMessageBytes = 16 << 20
	parseError      = `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"each line must be one JSON-RPC message, of at most 16 MiB"}}` + "\n"
)

// messagesOnly answers a line that is no message with an error, where the SDK would end the session.
// out is a file, as that keeps two writers' lines whole.
func messagesOnly(in io.Reader, out *os.File) io.ReadCloser {
	messages, passed := io.Pipe()
	go func() {
		defer passed.Close()
		for lines := textfile.NewLines(in, maxMessageBytes); ; {
			line, err := lines.Next()
			if err != nil && !errors.Is(err, textfile.ErrTooLong) {
				return
			}
			if line = bytes.TrimSpace(line); err == nil && len(line) == 0 {
				continue
			}
			if _, err = jsonrpc.DecodeMessage(line); err != nil {
				_, err = out.WriteString(parseError)
			} else {
				_, err = passed.Write(append(bytes.Clone(line), '\n'))
			}
			if err != nil {
				return
			}
		}
	}()
	return messages
}
