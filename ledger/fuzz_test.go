package ledger

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Whatever a file holds, what is appended to it is read back, and what stood before still stands.
func FuzzAppendAfterAnyBytes(f *testing.F) {
	f.Add(chargeLine(`"basis":"reported","drawn":"0.3"`) + "\r\n" + runLine(`"status":"failed"`)[:40])
	f.Add("\xff\xfe{\x00}\x00\n\x00")
	f.Add("\ufeff<<<<<<< HEAD\n\x00\x00")
	w := Writer{Dir: f.TempDir(), StateDir: f.TempDir()}
	require.NoError(f, os.WriteFile(filepath.Join(w.StateDir, "writer"), []byte("a"), 0o600))
	month := filepath.Join(w.Dir, monthOf(noon))
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.RemoveAll(month))
		require.NoError(t, os.Mkdir(month, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(month, "a.jsonl"), []byte(text), 0o600))
		before, err := Read(w.Dir)
		require.NoError(t, err)
		added := charge("appended by the test")
		require.NoError(t, w.Append(added))
		after, err := Read(w.Dir)
		require.NoError(t, err)
		before.Standing[added.Key()] = new(added.Line())
		require.Equal(t, before.Standing, after.Standing)
	})
}

// A line that is written is read back, and any part of it is taken for an interrupted write.
func FuzzWrittenLines(f *testing.F) {
	f.Add("id", "naïve \"x\"\x01", int64(12), uint16(30))
	f.Add("\xff", "\u2028\\", int64(1e12), uint16(90))
	f.Fuzz(func(t *testing.T, id, label string, count int64, cut uint16) {
		r := charge(id)
		r.Model, r.Tags, r.Tokens.Input = label, map[string]string{label: id}, count
		if r.Validate() != nil {
			return
		}
		text := r.Line().Text
		line, ok, _ := ReadLine(text)
		require.True(t, ok, "%s", text)
		require.Equal(t, string([]rune(id))+string([]rune(label)), line.ID+line.Model)
		require.Equal(t, count, line.Tokens.Input)
		_, ok, unreadable := ReadLine(text[:int(cut)%len(text)])
		require.False(t, ok || unreadable, "%s", text[:int(cut)%len(text)])
	})
}
