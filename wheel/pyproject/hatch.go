package pyproject

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"nodewheel/internal/textfile"
	"nodewheel/wheel/metadata"
)

// hatchTable is [tool.hatch], or all of hatch.toml.
type hatchTable struct {
	Build *struct {
		hatchSettings
		Targets struct {
			Wheel struct {
				hatchSettings
				wheelSettings
			} `toml:"wheel"`
		} `toml:"targets"`
	} `toml:"build"`
	Metadata *struct {
		Hooks map[string]any `toml:"hooks"`
	} `toml:"metadata"`
}

// hatchSettings may be given for all targets, and again for the wheel. A nil value was not given.
type hatchSettings struct {
	Include          *[]string          `toml:"include"`
	Exclude          *[]string          `toml:"exclude"`
	Artifacts        *[]string          `toml:"artifacts"`
	Packages         *[]string          `toml:"packages"`
	OnlyInclude      *[]string          `toml:"only-include"`
	ForceInclude     *map[string]string `toml:"force-include"`
	Sources          any                `toml:"sources"`
	OnlyPackages     *bool              `toml:"only-packages"`
	SkipExcludedDirs *bool              `toml:"skip-excluded-dirs"`
	IgnoreVCS        *bool              `toml:"ignore-vcs"`
	Hooks            map[string]any     `toml:"hooks"`
}

type wheelSettings struct {
	SharedData      map[string]string `toml:"shared-data"`
	SharedScripts   map[string]string `toml:"shared-scripts"`
	ExtraMetadata   map[string]string `toml:"extra-metadata"`
	SBOMFiles       []string          `toml:"sbom-files"`
	BypassSelection bool              `toml:"bypass-selection"`
}

// A selection says which files a wheel holds, in hatchling's terms.
type selection struct {
	include, exclude, artifacts, packages, onlyInclude []string
	forceInclude                                       map[string]string
	sources                                            map[string]string // folder prefixes, each with what replaces it
	onlyPackages, skipExcludedDirs, ignoreVCS          bool
	wheelSettings

	nothing bool // only artifacts and forced files
	asksGit bool // leave out the files that git ignores, unless they are artifacts
}

func first[T any](settings ...*T) (value T) {
	given := cmp.Or(settings...)
	if given != nil {
		value = *given
	}
	return value
}

// readHatchProject reads a hatchling project with static metadata. That is exact unless it has hooks to run.
func (p *Project) readHatchProject(raw table, skipHooks bool) (exact bool, err error) {
	doc, err := p.readProject(raw)
	if err != nil {
		return false, err
	}
	var own hatchTable
	err = textfile.TOML(p.path("hatch.toml"), &own)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	hatch := hatchTable{
		Build: cmp.Or(own.Build, doc.Tool.Hatch.Build), Metadata: cmp.Or(own.Metadata, doc.Tool.Hatch.Metadata),
	}
	p.HasHooks, p.skipsHooks = hatch.hasHooks() && !skipHooks, hatch.hasHooks() && skipHooks
	if p.HasHooks {
		return false, nil
	}
	return true, p.selectByHatch(hatch)
}

func (h hatchTable) hasHooks() bool {
	build, hooks := first(h.Build), table{}
	maps.Copy(hooks, build.Hooks)
	maps.Copy(hooks, build.Targets.Wheel.Hooks) // these replace their namesakes
	for name := range hooks {
		if hooks.at(name)["enable-by-default"] != false {
			return true
		}
	}
	return len(first(h.Metadata).Hooks) > 0
}

func (p *Project) selectByHatch(hatch hatchTable) error {
	build := first(hatch.Build)
	all, wheel := build.hatchSettings, build.Targets.Wheel
	p.selection = selection{
		include:          first(wheel.Include, all.Include),
		exclude:          first(wheel.Exclude, all.Exclude),
		artifacts:        first(wheel.Artifacts, all.Artifacts),
		packages:         first(wheel.Packages, all.Packages),
		onlyInclude:      first(wheel.OnlyInclude, all.OnlyInclude),
		forceInclude:     first(wheel.ForceInclude, all.ForceInclude),
		onlyPackages:     first(wheel.OnlyPackages, all.OnlyPackages),
		skipExcludedDirs: first(wheel.SkipExcludedDirs, all.SkipExcludedDirs),
		ignoreVCS:        first(wheel.IgnoreVCS, all.IgnoreVCS),
		wheelSettings:    wheel.wheelSettings,
	}
	s := &p.selection
	hasSelection := len(s.include)+len(s.packages)+len(s.onlyInclude) > 0
	if !hasSelection {
		hasSelection = p.guessPackage()
	}
	if !hasSelection {
		s.nothing = s.BypassSelection || len(s.forceInclude) > 0
		if !s.nothing {
			return fmt.Errorf("%s: no package is named like the project (%s/ or src/%[2]s/, with an __init__.py); "+
				`name it under [tool.hatch.build.targets.wheel], as in packages = ["src/NAME"]`,
				p.File, metadata.EscapeName(p.Core.Name))
		}
	}
	sources := wheel.Sources
	if sources == nil {
		sources = all.Sources
	}
	if err := s.setSources(sources); err != nil {
		return fmt.Errorf("%s: %w", p.File, err)
	}
	return nil
}

var notInModuleName = regexp.MustCompile(`[^\w.]+`)

// guessPackage selects the package or module that is named like the project, and reports whether there is one.
func (p *Project) guessPackage() bool {
	s := &p.selection
	folders, _ := os.ReadDir(p.Dir) // an unreadable folder holds no package
	asWritten := notInModuleName.ReplaceAllString(p.Core.Name, "_")
	for _, name := range []string{asWritten, metadata.EscapeName(p.Core.Name)} {
		var namespaces []string
		for _, folder := range folders {
			if !strings.HasPrefix(folder.Name(), ".") && p.holds(folder.Name(), name) &&
				p.has(path.Join(folder.Name(), name, "__init__.py")) {
				namespaces = append(namespaces, folder.Name())
			}
		}
		switch {
		case p.holds(".", name) && p.has(name+"/__init__.py"):
			s.packages = []string{name}
		case slices.Contains(namespaces, "src"):
			s.packages = []string{"src/" + name}
		case p.holds(".", name+".py"):
			s.onlyInclude = []string{name + ".py"}
		case len(namespaces) == 1:
			s.packages = namespaces
		default:
			continue
		}
		return true
	}
	return false
}

// holds reports whether a folder lists a name in exactly that case, so that macOS builds what Linux does.
func (p *Project) holds(folder, name string) bool {
	entries, _ := os.ReadDir(p.path(folder))
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

// setSources reads `sources`, a list of prefixes to drop or a table of prefixes to replace. A package's
// parent is dropped too.
func (s *selection) setSources(setting any) error {
	s.sources = map[string]string{}
	switch setting := setting.(type) {
	case nil:
	case []any:
		for _, source := range setting {
			s.sources[asPrefix(fmt.Sprint(source))] = ""
		}
	case map[string]any:
		for source, replacement := range setting {
			s.sources[asPrefix(source)] = asPrefix(fmt.Sprint(replacement))
		}
	default:
		return errors.New("hatch's sources must be a list or a table")
	}
	for _, pkg := range s.packages {
		_, mapped := s.sources[asPrefix(pkg)]
		parent := asPrefix(path.Dir(relative(pkg)))
		if parent != "" && !mapped {
			s.sources[parent] = ""
		}
	}
	return nil
}

func relative(name string) string { return strings.Trim(path.Clean(name), "/") }

func asPrefix(folder string) string {
	folder = relative(folder)
	if folder == "." || folder == "" {
		return ""
	}
	return folder + "/"
}
