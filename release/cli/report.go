package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/progress"
	"nodewheel/release"
)

type planReport struct {
	Version     string            `json:"version,omitempty"`
	Tag         string            `json:"tag,omitempty"`
	App         string            `json:"app"`
	Node        string            `json:"node"`
	Commands    map[string]string `json:"commands"`
	Install     []string          `json:"install,omitempty"`
	Build       string            `json:"build,omitempty"`
	Executables map[string]string `json:"executables"` // by target
	Projects    []string          `json:"projects,omitempty"`
	OutputDir   string            `json:"output_dir,omitempty"`
}

func (s *session) printPlan(project *release.Project, plan *release.Plan) error {
	app := plan.Exe.App
	report := planReport{
		Version: plan.Version.PEP440, Tag: plan.Version.Tag, App: app.Dir, Node: app.Node.Version, Install: plan.Exe.Install, Build: app.Build,
		Commands: map[string]string{}, Executables: map[string]string{}, OutputDir: plan.WheelDir,
	}
	rows := [][]string{{"app", shown(app.Dir) + ", on Node " + app.Node.Version}}
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, []string{label, text})
		}
	}
	for _, c := range app.Commands {
		report.Commands[c.Name] = c.Entry
		add("command", c.Name+" runs "+c.Entry)
	}
	add("install", shellLine(plan.Exe.Install...))
	add("build", app.Build)
	for _, p := range plan.Exe.Platforms {
		report.Executables[p.Target(project.NodeMajor())] = plan.ExePath(p)
		add("executable", shown(plan.ExePath(p))+" ("+p.Target(project.NodeMajor())+")")
		for _, sidecar := range app.Sidecars {
			if sidecar.IsFor(p) {
				add("sidecar", shown(plan.ExePath(p)+sidecar.Suffix))
			}
		}
	}
	if plan.WheelDir != "" {
		report.Projects = append([]string{plan.Wheels.RuntimeName()}, plan.Wheels.SDKNames()...)
		add("version", plan.Version.PEP440+" ("+cmp.Or(plan.Version.Tag, "no tag: a development version")+")")
		for _, p := range plan.Exe.Platforms {
			add("wheel", report.Projects[0]+" for "+p.String())
		}
		for _, sdk := range plan.Wheels.SDKNames() {
			add("wheel", fmt.Sprintf("%s, which requires %s==%s", sdk, report.Projects[0], plan.Version.PEP440))
		}
		add("into", shown(plan.WheelDir))
	}
	return s.result(report, table(rows...)...)
}

type fileReport struct {
	Path     string `json:"path"`
	Kind     string `json:"kind"` // executable, sidecar or wheel
	Size     int64  `json:"size"`
	Platform string `json:"platform"` // a wheel's is its tag
	SHA256   string `json:"sha256,omitempty"`
	Note     string `json:"note,omitempty"`
}

func describeFiles(result *release.Result) (files []fileReport, err error) {
	for _, e := range result.Executables {
		note := count(e.Files, "file") + " in " + count(e.Packages, "package")
		if e.Dropped > 0 {
			note += fmt.Sprintf("; dropped %s for other platforms (%s)", count(e.Dropped, "native file"), progress.Size(e.DroppedBytes))
		}
		files = append(files, fileReport{Path: e.Path, Kind: "executable", Platform: e.Platform.String(), Note: note})
		for _, path := range slices.Sorted(maps.Values(e.Sidecars)) {
			files = append(files, fileReport{Path: path, Kind: "sidecar", Platform: e.Platform.String()})
		}
	}
	for _, w := range result.Wheels {
		files = append(files, fileReport{Path: w.Path, Kind: "wheel", Platform: w.Tag, SHA256: w.SHA256, Note: w.Raised()})
	}
	for i, file := range files {
		info, err := os.Stat(file.Path)
		if err != nil {
			return nil, err
		}
		files[i].Size = info.Size()
	}
	return files, nil
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// printResult gives programs the paths, people a table and what to do next, and CI both.
func (s *session) printResult(result *release.Result, next []string) error {
	files, err := describeFiles(result)
	if err != nil {
		return err
	}
	header := []string{"file", "size", "platform"}
	var paths, notes []string
	var rows [][]string
	for _, file := range files {
		paths = append(paths, shown(file.Path))
		rows = append(rows, []string{shown(file.Path), progress.Size(file.Size), file.Platform})
		if file.Note != "" {
			notes = append(notes, file.Platform+": "+file.Note)
		}
	}
	version := result.Version
	if s.json || s.quiet || !isTerminal(s.stdout) || !isTerminal(s.stderr) { // On one terminal, the table names them.
		report := map[string]any{"version": version.PEP440, "tag": version.Tag, "commit": version.Commit, "clean": version.Clean, "files": files}
		if err := s.result(report, paths...); err != nil {
			return err
		}
	}
	s.display.settle()
	for _, warning := range result.Warnings {
		s.warn(warning)
	}
	for _, paragraph := range [][]string{table(append([][]string{header}, rows...)...), notes, next} {
		if len(paragraph) > 0 {
			s.notef("\n%s", strings.Join(paragraph, "\n"))
		}
	}
	if len(result.Wheels) == 0 {
		return nil
	}
	outputs := map[string]string{"version": version.PEP440, "semver": version.SemVer, "tag": version.Tag}
	if err := s.ci.WriteOutputs(outputs); err != nil {
		return err
	}
	return s.ci.WriteSummary("Built "+version.PEP440, header, rows)
}

func (s *session) nextSteps(project *release.Project, plan *release.Plan, result *release.Result) (lines []string) {
	host, _ := target.Host()
	runsHere := slices.Contains(plan.Exe.Platforms, host)
	if plan.WheelDir == "" {
		if runsHere {
			lines = append(lines, "Run it:", "  "+shellLine(shown(plan.ExePath(host))))
		}
		if runsHere && result.Editable != "" {
			lines = append(lines, "Develop against it:", "  "+shellLine("pip", "install", "-e", localPath(result.Editable)))
		}
		return append(lines, "Make its wheels:", "  "+s.again("build"))
	}
	if runsHere {
		// Files, not names: pip then takes these very wheels, and an SDK's other dependencies from the index.
		install := []string{"pip", "install", "--force-reinstall"}
		for i, w := range result.Wheels {
			if i >= len(plan.Exe.Platforms) || plan.Exe.Platforms[i] == host {
				install = append(install, localPath(w.Path))
			}
		}
		lines = append(lines, "Try them, in a virtual environment:", "  "+shellLine(install...))
	}
	all, _ := project.Platforms("all")
	switch {
	case slices.ContainsFunc(all, func(p target.Platform) bool { return !slices.Contains(plan.Exe.Platforms, p) }):
		return append(lines, "Build every target:", "  "+s.again("build", "--targets=all"))
	case plan.Version.Tag == "":
		return append(lines, "Cut a release:", "  "+s.again("tag", "patch"))
	}
	publish := []string{"publish", "--dry-run"}
	if plan.WheelDir != project.WheelDir("") {
		publish = append(publish, plan.WheelDir)
	}
	return append(lines, "Check them against the index:", "  "+s.again(publish...))
}

// localPath keeps pip from taking a folder's name for a project's, or for a flag.
func localPath(path string) string {
	if path = shown(path); filepath.Dir(path) == "." || strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}
