package smoke

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"nodewheel/exe/launcher"
	"nodewheel/internal/proc"
	"nodewheel/internal/sys"
)

// A machine is this one as a new user has it: a clean venv, no Node, and none of the developer's
// variables.
type machine struct {
	venv, empty string
	env         []string // the whole environment
	belowDot    bool     // an executable unpacks there
	isThin      bool
}

// systemVariable matches what any account has, and what says how to reach the network or an index.
// Any other variable could make a broken wheel pass, or a good one fail.
var systemVariable = regexp.MustCompile(`(?i)^(` + strings.Join(strings.Fields(`
	HOME USER LOGNAME SHELL TERM TMPDIR TZ LANG LANGUAGE LC_\w+
	SystemRoot SystemDrive windir ComSpec PATHEXT OS TEMP TMP USERNAME USERDOMAIN USERPROFILE COMPUTERNAME HOMEDRIVE
	HOMEPATH (LOCAL)?APPDATA ALLUSERSPROFILE PUBLIC (Common)?Program(Data|Files.*|W6432) 
	PROCESSOR_\w+ NUMBER_OF_PROCESSORS
	(HTTPS?|ALL|NO)_PROXY SSL_CERT_(FILE|DIR) REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS
	PIP_((EXTRA_)?INDEX_URL|CERT|TRUSTED_HOST|CONFIG_FILE)`), "|") + `)$`)

// newMachine also passes on the variables that are named in keep.
func newMachine(scratch string, keep []string) (*machine, error) {
	scratch, err := filepath.Abs(scratch)
	if err != nil {
		return nil, err
	}
	// The usual name has a dot, and a thin app lies below it.
	m := &machine{venv: filepath.Join(scratch, ".venv"), empty: filepath.Join(scratch, "empty")}
	m.env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !systemVariable.MatchString(name) && !slices.Contains(keep, name)
	})
	path, err := withoutNode(os.Getenv("PATH"), filepath.Join(scratch, "path"))
	path = slices.Insert(path, 0, filepath.Join(m.venv, sys.VenvBin))
	m.env = append(m.env, "PATH="+strings.Join(path, string(filepath.ListSeparator)), "VIRTUAL_ENV="+m.venv)
	return m, errors.Join(err, os.Mkdir(m.empty, 0o700))
}

// unpackBelowDot has the app lie below a dot folder, as it does for most users of Linux. Root, and so most
// pipelines, would otherwise never see that. No Windows user does, so there the usual place is the better test.
func (m *machine) unpackBelowDot(scratch string) {
	isChosen := slices.ContainsFunc(m.env, func(pair string) bool { return strings.HasPrefix(pair, launcher.UnpackDirEnv+"=") })
	m.belowDot = !isChosen && runtime.GOOS != "windows"
	if m.belowDot {
		m.env = append(m.env, launcher.UnpackDirEnv+"="+filepath.Join(scratch, ".cache"))
	}
}

// explain adds to the app's failure a cause that it does not have on its author's machine.
func (m *machine) explain(failure error) error {
	switch {
	case failure != nil && m.isThin:
		return fmt.Errorf("%w\nThe app ran below a dot folder, as it does in .venv. "+
			`If it cannot find its own files there, set runtime.layout = "executable"`, failure)
	case failure == nil || !m.belowDot:
		return failure
	}
	return fmt.Errorf("%w\nThe app ran below a dot folder, as it does in ~/.cache. "+
		"If it cannot find its own files there, set app.avoid-dot-folders = true", failure)
}

var nodeTool = regexp.MustCompile(`(?i)^(node|nodejs|npm|npx|corepack|pnpm|yarn)(\.(exe|cmd|ps1))?$`)

// withoutNode replaces each folder of PATH that has Node with links to its other programs:
// Node is often in /usr/bin, which a smoke command cannot do without.
func withoutNode(path, scratch string) ([]string, error) {
	var dirs []string
	for i, dir := range filepath.SplitList(path) {
		entries, err := os.ReadDir(dir)
		if err != nil || !filepath.IsAbs(dir) {
			continue
		}
		isNode := func(entry os.DirEntry) bool { return nodeTool.MatchString(entry.Name()) }
		if !slices.ContainsFunc(entries, isNode) {
			dirs = append(dirs, dir)
			continue
		}
		mirror := filepath.Join(scratch, strconv.Itoa(i))
		if err := os.MkdirAll(mirror, 0o700); err != nil {
			return nil, err
		}
		for _, entry := range slices.DeleteFunc(entries, isNode) {
			// Most Windows accounts cannot make links, but there Node has a folder to itself.
			_ = os.Symlink(filepath.Join(dir, entry.Name()), filepath.Join(mirror, entry.Name()))
		}
		dirs = append(dirs, mirror)
	}
	return dirs, nil
}

func (m *machine) run(ctx context.Context, dir string, args ...string) (string, error) {
	return proc.Command{Args: args, Dir: dir, Env: m.env, OnlyEnv: true}.Output(ctx)
}

// program is the path of an installed command.
func (m *machine) program(name string) string {
	return filepath.Join(m.venv, sys.VenvBin, name+sys.ExeSuffix)
}

func (m *machine) python(ctx context.Context, args ...string) (string, error) {
	return m.run(ctx, m.empty, append([]string{m.program("python"), "-I"}, args...)...)
}
