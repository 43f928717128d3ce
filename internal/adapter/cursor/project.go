package cursor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"drawdown/delegate"
	"drawdown/internal/textfile"
)

const maxSettingBytes = 256 << 10

// projectSettings says how a project's own settings reach the agent. The SDK has one switch for all of
// them, hooks included. So where a part is left out, or nothing may be written, drawdown passes on the rest itself.
type projectSettings struct {
	Load         bool            `json:"load"`
	Instructions string          `json:"instructions"`
	MCPServers   json.RawMessage `json:"mcpServers,omitempty"`
}

var alwaysApply = regexp.MustCompile(`(?m)^alwaysApply:\s*true\s*$`)

func loadProject(job *delegate.Job) (p projectSettings, err error) {
	if job.Mode == delegate.Agent && len(job.Ignore) == 0 {
		return projectSettings{Load: true}, nil
	}
	root, err := os.OpenRoot(job.Dir) // a link in the project must not pull other files into the prompt
	if err != nil {
		return p, err
	}
	defer root.Close()
	wanted := func(part string) bool { return !slices.Contains(job.Ignore, part) }
	read := func(path string) []byte {
		file, openErr := root.Open(path)
		if openErr != nil {
			return nil
		}
		defer file.Close()
		data, readErr := textfile.ReadAll(file, path, maxSettingBytes)
		err = errors.Join(err, readErr)
		return data
	}
	var sections, onDemand []string
	if wanted("agents-md") {
		sections = append(sections, string(read("AGENTS.md")))
	}
	if wanted("rules") {
		for _, path := range filesUnder(root, ".cursor/rules", ".mdc", ".md") {
			if rule := read(path); alwaysApply.Match(rule) {
				sections = append(sections, string(rule))
			} else {
				onDemand = append(onDemand, path)
			}
		}
	}
	if wanted("skills") {
		onDemand = slices.Concat(onDemand, filesUnder(root, ".cursor/skills", "/SKILL.md"), filesUnder(root, ".agents/skills", "/SKILL.md"))
	}
	if len(onDemand) > 0 {
		sections = append(sections, "Read these rules and skills where they bear on the task:\n- "+strings.Join(onDemand, "\n- "))
	}
	if text := strings.TrimSpace(strings.Join(sections, "\n\n")); text != "" {
		p.Instructions = "## The project's instructions\n" + text + "\n\n"
	}
	if wanted("mcp") && slices.Contains(job.AllowTools, "mcp") {
		var file struct{ MCPServers json.RawMessage }
		if data := read(".cursor/mcp.json"); data != nil {
			if parseErr := json.Unmarshal(data, &file); parseErr != nil {
				return p, fmt.Errorf("%s: %w", filepath.Join(job.Dir, ".cursor", "mcp.json"), parseErr)
			}
		}
		p.MCPServers = file.MCPServers
	}
	return p, err
}

func filesUnder(root *os.Root, dir string, endings ...string) (paths []string) {
	_ = fs.WalkDir(root.FS(), dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(path, ending) }) {
			paths = append(paths, path)
		}
		return nil // most projects have no such folder
	})
	return paths
}
