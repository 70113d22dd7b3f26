package npm

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/ini.v1"

	"nodewheel/internal/proc"
	"nodewheel/internal/textfile"
)

// A ScriptPolicy tells which install scripts the project's manager passes over.
type ScriptPolicy struct {
	// Skips is asked about a package and the range or source that it was installed from. It is false for a script that
	// the project has refused by name, since the user knows of that.
	Skips  func(m *Manifest, spec string) bool
	Remedy string // how to allow a script, or refuse it
}

// ScriptPolicy goes by the manager's record of its last install. npm and Yarn 2 keep none that can be read,
// so their settings stand in for it.
func (p *Project) ScriptPolicy(ctx context.Context) (ScriptPolicy, error) {
	switch p.Manager {
	case PNPM:
		return p.pnpmScripts()
	case Berry:
		return p.berryScripts()
	case Yarn:
		var record struct{ Flags []string }
		err := readYAML(filepath.Join(p.Root, "node_modules", ".yarn-integrity"), &record)
		skips := func(*Manifest, string) bool { return slices.Contains(record.Flags, "ignoreScripts") }
		return ScriptPolicy{Skips: skips, Remedy: "install again without ignore-scripts"}, err
	}
	return p.npmScripts(ctx)
}

func (p *Project) pnpmScripts() (ScriptPolicy, error) {
	var record struct {
		Ignored []string `yaml:"ignoredBuilds"`
		Pending []string `yaml:"pendingBuilds"` // after ignore-scripts
	}
	err := readYAML(filepath.Join(p.Root, "node_modules", ".modules.yaml"), &record)
	skipped := map[string]bool{}
	for _, key := range append(record.Ignored, record.Pending...) {
		name, _ := SplitSpec(strings.TrimPrefix(key, "/"))
		skipped[name] = true
	}
	return ScriptPolicy{
		Skips:  func(m *Manifest, _ string) bool { return skipped[m.Name] },
		Remedy: "allow or refuse each with `pnpm approve-builds`, and do not set ignore-scripts",
	}, err
}

// berryStopsScripts is the version of yarn.lock from which on enableScripts is off by default.
const berryStopsScripts = 9

var berryLockVersion = regexp.MustCompile(`__metadata:\s+version: (\d+)`)

func (p *Project) berryScripts() (ScriptPolicy, error) {
	enabled, err := p.yarnSetting("enableScripts", "YARN_ENABLE_SCRIPTS")
	off := enabled == "false" || enabled == "0"
	lock, _ := textfile.Read(p.LockFile) // A project may have none.
	if match := berryLockVersion.FindSubmatch(lock); match != nil && enabled == "" {
		version, _ := strconv.Atoi(string(match[1]))
		off = version >= berryStopsScripts
	}
	return ScriptPolicy{
		Skips: func(m *Manifest, spec string) bool {
			_, decided := lookUp(p.RootManifest.Built, m, spec)
			return off && !decided
		},
		Remedy: `set "built" to true or false for each under "dependenciesMeta" in package.json`,
	}, err
}

func (p *Project) npmScripts(ctx context.Context) (ScriptPolicy, error) {
	if p.npmSetting("ignore-scripts") == "true" {
		return ScriptPolicy{
			Skips: func(m *Manifest, spec string) bool {
				allowed, decided := lookUp(p.RootManifest.AllowScripts, m, spec)
				return allowed || !decided
			},
			Remedy: `install again without ignore-scripts, or set each to false under "allowScripts" in package.json`,
		}, nil
	}
	major, err := npmMajor(ctx, p.Root)
	optIn := major >= 12 && p.npmSetting("dangerously-allow-all-scripts") != "true"
	listed := strings.FieldsFunc(p.npmSetting("allow-scripts"), func(r rune) bool { return r == ',' || r == ' ' })
	return ScriptPolicy{
		Skips: func(m *Manifest, spec string) bool {
			_, decided := lookUp(p.RootManifest.AllowScripts, m, spec)
			return optIn && !decided && !slices.Contains(listed, m.Name)
		},
		Remedy: "run `npm install-scripts approve NAME` and install again, or `npm install-scripts deny NAME`",
	}, err
}

// lookUp finds a package in a table whose keys are names, name@range or sources.
func lookUp(table map[string]bool, m *Manifest, spec string) (value, found bool) {
	value = true
	for key, allowed := range table {
		name, versions := SplitSpec(key)
		if key == spec || name == m.Name && !RulesOut(versions, m.Version) {
			value, found = value && allowed, true
		}
	}
	return value && found, found
}

// npmSetting reads the environment, the project's .npmrc and the user's. Asking npm would add a fifth of a second to
// each build.
func (p *Project) npmSetting(key string) string {
	fromEnv := func(key string) string {
		name := "npm_config_" + strings.ReplaceAll(key, "-", "_")
		return cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name)))
	}
	home, _ := os.UserHomeDir() // Without one there are no settings in it.
	options := ini.LoadOptions{Loose: true, AllowBooleanKeys: true, KeyValueDelimiters: "="}
	user := cmp.Or(fromEnv("userconfig"), filepath.Join(home, ".npmrc"))
	settings, err := ini.LoadSources(options, user, filepath.Join(p.Root, ".npmrc"))
	if err != nil {
		return fromEnv(key) // The answer only decides a warning, so a file that npm alone can read stops no build.
	}
	return cmp.Or(fromEnv(key), settings.Section("").Key(key).String())
}

// npmMajor returns the major version of the npm on PATH. Only one behind a version manager's shim has to be run.
func npmMajor(ctx context.Context, dir string) (int, error) {
	program, _ := exec.LookPath("npm")
	program, _ = filepath.EvalSymlinks(program)
	var version string
	if m, err := ReadManifest(filepath.Join(program, "..", "..")); err == nil && m.Name == "npm" && program != "" {
		version = m.Version
	} else if version, err = (proc.Command{Args: []string{"npm", "--version"}, Dir: dir}).Output(ctx); err != nil {
		return 0, err
	}
	major, _, _ := strings.Cut(version, ".")
	return strconv.Atoi(major)
}
