package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"gopkg.in/ini.v1"

	"nodewheel/internal/git"
	"nodewheel/internal/textfile"
)

// A setting is one value of a package manager's. Its zero value is a setting that nobody has made.
type setting struct {
	value  any
	source string // a file, or a variable's name
}

// words is the value as a sorted list, whether a variable, an INI file or a YAML file spelled it.
func (s setting) words() []string {
	if s.value == nil {
		return nil
	}
	isGap := func(r rune) bool { return strings.ContainsRune(" \n,[]\"", r) }
	return slices.Sorted(slices.Values(strings.FieldsFunc(fmt.Sprint(s.value), isGap)))
}

func (s setting) text() string { return strings.Join(s.words(), " ") }

func (s setting) isOn() bool { return s.text() == "true" || s.text() == "1" }

// settings are a manager's, by key. They are read from its files, since asking it would add a fifth of a second to
// each build.
type settings map[string]setting

// Managers spell one key as ignore-scripts, ignoreScripts and IGNORE_SCRIPTS.
var keyMarks = strings.NewReplacer("-", "", "_", "", "[]", "")

func foldKey(key string) string { return strings.ToLower(keyMarks.Replace(key)) }

func (s settings) get(key string) setting { return s[foldKey(key)] }

// set outranks any earlier value. It ignores an empty one, which is how managers tell their scripts that a key is not set.
func (s settings) set(key string, value any, source string) {
	made := setting{value: value, source: source}
	if made.text() != "" {
		s[foldKey(key)] = made
	}
}

// settings returns those that the manager would go by.
func (p *Project) settings() settings {
	s := settings{}
	for _, file := range slices.Concat(p.usersFiles(), p.projectFiles()) {
		text, _ := textfile.Read(file) // Most are not there.
		s.read(file, text)
	}
	prefixes := map[Manager][]string{
		NPM: {npmVariables}, PNPM: {npmVariables, "pnpm_config_"}, Yarn: {npmVariables, "yarn_"}, Berry: {"yarn_"},
	}
	variables := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return p.overridden(name)
	})
	s.readVariables(variables, prefixes[p.Manager]...)
	return s
}

// committedSettings returns those of HEAD, which are the same for everyone who builds it.
func (p *Project) committedSettings(ctx context.Context) settings {
	s, root := settings{}, git.Root(p.Root)
	for _, file := range p.projectFiles() {
		_, err := os.Lstat(file)
		isInRepository := err == nil && git.Root(filepath.Dir(file)) == root
		if isInRepository {
			text, _ := git.Run(ctx, filepath.Dir(file), "show", "HEAD:./"+filepath.Base(file)) // It may be untracked.
			s.read(file, []byte(strings.TrimPrefix(text, "\ufeff")))
		}
	}
	return s
}

const npmVariables = "npm_config_"

func (s settings) readVariables(variables []string, prefixes ...string) {
	for _, prefix := range prefixes {
		for _, pair := range variables {
			name, value, _ := strings.Cut(pair, "=")
			if key, isSetting := strings.CutPrefix(strings.ToLower(name), prefix); isSetting {
				s.set(key, value, "the variable "+name)
			}
		}
	}
}

// projectFiles lists where a project keeps its manager's settings. A later file outranks an earlier.
func (p *Project) projectFiles() (paths []string) {
	if p.Manager != Berry {
		paths = append(paths, filepath.Join(p.Root, ".npmrc"))
	}
	if p.Manager == PNPM {
		paths = append(paths, filepath.Join(p.Root, "package.json"), filepath.Join(p.Root, "pnpm-workspace.yaml"))
	}
	var yarns []string
	for dir := p.Root; yarnFiles[p.Manager] != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		yarns = slices.Insert(yarns, 0, filepath.Join(dir, yarnFiles[p.Manager]))
	}
	return append(paths, yarns...)
}

var yarnFiles = map[Manager]string{Yarn: ".yarnrc", Berry: ".yarnrc.yml"}

// usersFiles is like projectFiles, for the machine and its user.
func (p *Project) usersFiles() (paths []string) {
	home, _ := os.UserHomeDir() // Without one there are no settings in it.
	if p.Manager != Berry {
		paths = npmrcFiles(home)
	}
	switch p.Manager {
	case PNPM:
		bySystem := map[string]string{
			"darwin":  filepath.Join(home, "Library", "Preferences", "pnpm"),
			"windows": filepath.Join(os.Getenv("LOCALAPPDATA"), "pnpm", "config"),
		}
		dir := cmp.Or(bySystem[runtime.GOOS], filepath.Join(home, ".config", "pnpm"))
		chosen := os.Getenv("XDG_CONFIG_HOME")
		if chosen != "" {
			dir = filepath.Join(chosen, "pnpm")
		}
		return append([]string{filepath.Join(dir, "rc"), filepath.Join(dir, "config.yaml")}, paths...)
	case Yarn, Berry:
		return append(paths, filepath.Join(home, yarnFiles[p.Manager]))
	}
	return paths
}

// npmrcFiles lists npm's built-in, global and user's file. The other two, and variables, say where the global one is.
func npmrcFiles(home string) []string {
	s := settings{}
	s.readVariables(os.Environ(), npmVariables)
	inHome := func(key string) string {
		path, _ := s.get(key).value.(string)
		if rest, isInHome := strings.CutPrefix(path, "~/"); isInHome {
			return filepath.Join(home, rest)
		}
		return os.ExpandEnv(path)
	}
	builtIn, user := filepath.Join(npmFolder(), "npmrc"), cmp.Or(inHome("userconfig"), filepath.Join(home, ".npmrc"))
	for _, file := range []string{builtIn, user} {
		text, _ := textfile.Read(file)
		s.read(file, text)
	}
	s.readVariables(os.Environ(), npmVariables) // They outrank the files.
	prefix := inHome("prefix")
	if prefix != "" {
		return []string{builtIn, cmp.Or(inHome("globalconfig"), filepath.Join(prefix, "etc", "npmrc")), user}
	}
	return []string{builtIn, inHome("globalconfig"), user}
}

// npmFolder is the package of the npm on PATH. For a version manager's shim, or with no npm, it is a path that holds none.
func npmFolder() string {
	program, _ := exec.LookPath("npm")
	program, err := filepath.EvalSymlinks(program)
	if err != nil || program == "." {
		return os.DevNull
	}
	return filepath.Dir(filepath.Dir(program))
}

// A line of Yarn 1's is a key and a value, or a flag for a command: --install.ignore-scripts true.
var yarnLine = regexp.MustCompile(`(?m)^"?(?:--(?:install\.|\*\.)?)?([\w-]+)"? +(.*?)\r?$`)

// read adds one file's settings. A file that cannot be parsed adds none: the manager says best what is wrong with it.
func (s settings) read(file string, text []byte) {
	values := map[string]any{}
	switch filepath.Ext(file) {
	case ".json":
		var manifest struct{ PNPM map[string]any }
		_ = json.Unmarshal(text, &manifest)
		values = manifest.PNPM
	case ".yaml", ".yml":
		_ = yaml.Unmarshal(text, &values)
	case ".yarnrc":
		for _, match := range yarnLine.FindAllStringSubmatch(string(text), -1) {
			values[match[1]] = match[2]
		}
	default:
		options := ini.LoadOptions{AllowBooleanKeys: true, AllowShadows: true, KeyValueDelimiters: "="}
		parsed, err := ini.LoadSources(options, text)
		if err != nil {
			return
		}
		for _, key := range parsed.Section("").Keys() {
			all := append([]string{""}, key.ValueWithShadows()...)
			values[key.Name()] = all[len(all)-1]
			if strings.HasSuffix(key.Name(), "[]") {
				values[key.Name()] = all
			}
		}
	}
	for key, value := range values {
		s.set(key, value, file)
	}
}
