package npm

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"nodewheel/internal/textfile"
)

// A ScriptPolicy tells which install scripts run. Its functions are asked about a package, and the range or source
// that it was installed from.
type ScriptPolicy struct {
	// Skips reports a script that the manager passes over. It is false for one that the project has refused by name,
	// since the user knows of that.
	Skips func(m *Manifest, spec string) bool
	// Allows reports a script that the commit's settings would run, whatever the builder's say. A release must hold
	// its work.
	Allows func(m *Manifest, spec string) bool
	Remedy string // how to allow a script, or refuse it
	// Override says that the builder, and not the commit, has turned scripts off. It is nil otherwise.
	Override error
}

// A verdict says of a package's script whether it runs, and whether the project has decided that by name.
type verdict func(m *Manifest, spec string) (runs, decided bool)

// ScriptPolicy goes by the manager's record of its last install. npm and Yarn 2 keep none that can be read,
// so their settings stand in for it.
func (p *Project) ScriptPolicy(ctx context.Context) (ScriptPolicy, error) {
	var record installRecord
	err := cmp.Or(readYAML(filepath.Join(p.Root, "node_modules", ".modules.yaml"), &record),
		readYAML(filepath.Join(p.Root, "node_modules", ".yarn-integrity"), &record))
	if err != nil {
		return ScriptPolicy{}, err
	}
	major := record.pnpmMajor()
	if p.Manager == NPM {
		if major, err = npmMajor(ctx, p.Root); err != nil {
			return ScriptPolicy{}, err
		}
	}
	own, committed := p.settings(), p.committedSettings(ctx)
	here, byCommit := p.verdict(own, major), p.verdict(committed, major)
	policy := ScriptPolicy{Remedy: p.scriptRemedy(own)}
	policy.Allows = func(m *Manifest, spec string) bool {
		runs, _ := byCommit(m, spec)
		allowed, decided := lookUp(p.RootManifest.AllowScripts, m, spec) // Yarn 1 has no other way to refuse one.
		return runs && (allowed || !decided)
	}
	policy.Skips = func(m *Manifest, spec string) bool {
		if p.Manager == PNPM || p.Manager == Yarn {
			return record.skipped(m)
		}
		runs, decided := here(m, spec)
		return !runs && !decided
	}
	builderTurnedOff := p.scriptsAreOff(own) && !p.scriptsAreOff(committed)
	if builderTurnedOff {
		key := p.scriptSwitch()
		policy.Override = p.buildersSetting(key, own.get(key), "it skips them")
	}
	return policy, nil
}

// An installRecord is what pnpm or Yarn 1 says of its last install.
type installRecord struct {
	PNPM    string   `yaml:"packageManager"`
	Ignored []string `yaml:"ignoredBuilds"`
	Pending []string `yaml:"pendingBuilds"` // after ignore-scripts
	Flags   []string // Yarn's
}

func (r installRecord) pnpmMajor() int {
	_, version := SplitSpec(r.PNPM)
	major, _ := majorOf(version) // Another manager has none.
	return major
}

func (r installRecord) skipped(m *Manifest) bool {
	isIt := func(key string) bool {
		name, _ := SplitSpec(strings.TrimPrefix(key, "/"))
		return name == m.Name
	}
	return slices.Contains(r.Flags, "ignoreScripts") || slices.ContainsFunc(slices.Concat(r.Ignored, r.Pending), isIt)
}

// From these versions on, a script runs only if it is allowed by name. Yarn's is that of its lock file.
const (
	npmStopsScripts   = 12
	pnpmStopsScripts  = 10
	berryStopsScripts = 9
)

// verdict applies some settings as that major version of the manager does.
func (p *Project) verdict(s settings, major int) verdict {
	isOff, byDefault, byName := p.scriptsAreOff(s), true, map[string]bool{}
	list := func(key string, allowed bool) {
		for _, name := range s.get(key).words() {
			byName[name] = allowed
		}
	}
	switch p.Manager {
	case NPM:
		byDefault = major < npmStopsScripts || s.get("dangerously-allow-all-scripts").isOn()
		list("allow-scripts", true)
		maps.Copy(byName, p.RootManifest.AllowScripts)
	case PNPM:
		isLenient := major < pnpmStopsScripts && s.get("only-built-dependencies").value == nil
		byDefault = isLenient || s.get("dangerously-allow-all-builds").isOn()
		list("only-built-dependencies", true)
		list("never-built-dependencies", false)
		maps.Copy(byName, flags(s.get("allow-builds").value, ""))
	case Berry: // A package's "built" outranks even the switch.
		isOff, byDefault, byName = false, !isOff, p.RootManifest.Built
	}
	return func(m *Manifest, spec string) (runs, decided bool) {
		allowed, decided := lookUp(byName, m, spec)
		if isOff {
			return false, decided && !allowed
		}
		return allowed || !decided && byDefault, decided
	}
}

// scriptSwitch is the setting that turns all scripts on or off.
func (p *Project) scriptSwitch() string {
	if p.Manager == Berry {
		return "enableScripts"
	}
	return "ignore-scripts"
}

var berryLockVersion = regexp.MustCompile(`__metadata:\s+version: (\d+)`)

func (p *Project) scriptsAreOff(s settings) bool {
	switched := s.get(p.scriptSwitch())
	if p.Manager != Berry {
		return switched.isOn()
	}
	if switched.value != nil {
		return !switched.isOn()
	}
	lock, _ := textfile.Read(p.LockFile) // A project may have none.
	version := 0
	if match := berryLockVersion.FindSubmatch(lock); match != nil {
		version, _ = strconv.Atoi(string(match[1]))
	}
	return version >= berryStopsScripts
}

func (p *Project) scriptRemedy(s settings) string {
	switch {
	case p.Manager == PNPM:
		return "allow or refuse each with `pnpm approve-builds`, and do not set ignore-scripts"
	case p.Manager == Berry:
		return `set "built" to true or false for each under "dependenciesMeta" in package.json`
	case p.Manager == Yarn:
		return "install again without ignore-scripts"
	case p.scriptsAreOff(s):
		return `install again without ignore-scripts, or set each to false under "allowScripts" in package.json`
	}
	return "run `npm install-scripts approve NAME` and install again, or `npm install-scripts deny NAME`"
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

// npmMajor returns the major version of the npm on PATH. Only one behind a version manager's shim has to be run.
func npmMajor(ctx context.Context, dir string) (int, error) {
	m, err := ReadManifest(npmFolder())
	if err == nil && m.Name == "npm" {
		return majorOf(m.Version)
	}
	version, err := npmVersion(ctx, dir)
	if err != nil {
		return 0, err
	}
	return majorOf(version)
}

func majorOf(version string) (int, error) {
	major, _, _ := strings.Cut(version, ".")
	return strconv.Atoi(major)
}
