package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/internal/progress"
	"nodewheel/release"
)

type planReport struct {
	Version     string                     `json:"version,omitempty"`
	Tag         string                     `json:"tag,omitempty"`
	Fresh       bool                       `json:"fresh"`
	App         string                     `json:"app"`
	Node        string                     `json:"node"`
	OtherNodes  map[target.Platform]string `json:"other_nodes,omitempty"`
	Commands    map[string]string          `json:"commands"`
	Install     []string                   `json:"install,omitempty"`
	Build       string                     `json:"build,omitempty"`
	Executables map[string]string          `json:"executables"` // by target
	Projects    []string                   `json:"projects,omitempty"`
	OutputDir   string                     `json:"output_dir,omitempty"`
}

func (s *session) printPlan(plan *release.Plan) error {
	app, version := plan.Exe.App, plan.Version.PEP440
	report := planReport{
		Version: version, Tag: plan.Version.Tag, App: app.Dir, Node: app.Node.Version, Install: plan.Exe.Install,
		Build: app.Build, Projects: plan.Artifacts.Wheels().Names(), OutputDir: plan.WheelDir, Fresh: plan.NeedsCheckout,
		Commands: map[string]string{}, Executables: map[string]string{},
	}
	rows := [][]string{{"app", shown(app.Dir) + ", on Node " + app.Node.Version}}
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, []string{label, text})
		}
	}
	if !app.IsThin() {
		report.OtherNodes = app.Node.StandIns(plan.Platforms)
	}
	for _, p := range plan.Platforms {
		if other := report.OtherNodes[p]; other != "" {
			add("Node", other+" for "+p.String()+", the nearest that is built for it")
		}
	}
	for _, c := range app.Commands {
		report.Commands[c.Name] = c.Entry
		add("command", c.Name+" runs "+c.Entry)
	}
	if plan.NeedsCheckout {
		add("sources", fmt.Sprintf("a fresh checkout of commit %.8s", plan.Version.Commit))
	}
	add("install", shellLine(plan.Exe.Install...))
	add("build", app.Build)
	if plan.WheelDir != "" {
		add("version", version+" ("+cmp.Or(plan.Version.Tag, "no tag: a development version")+")")
	}
	for _, a := range plan.Artifacts {
		switch a.Kind {
		case release.Executable:
			name := a.Platform.Target(plan.Project.Config.Exe.NodeMajor())
			report.Executables[name] = a.Path
			add("executable", shown(a.Path)+" ("+name+")")
		case release.Sidecar:
			add("sidecar", shown(a.Path))
		case release.RuntimeWheel:
			add("wheel", a.Name+" for "+a.Platform.String())
		case release.SDKWheel:
			add("wheel", fmt.Sprintf("%s, which requires %s==%s", a.Name, report.Projects[0], version))
		}
	}
	if app.IsThin() {
		add("layout", "thin: one wheel serves all platforms if the app has no native file")
	}
	add("into", shown(plan.WheelDir))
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

func describe(a *release.Artifact) fileReport {
	file := fileReport{Path: a.Path, Kind: string(a.Kind), Size: a.Size, Platform: a.Platform.String(), Note: a.Note}
	if a.IsWheel() {
		file.Kind, file.Platform, file.SHA256 = "wheel", a.Tag, a.SHA256
	}
	return file
}

// printResult gives programs the paths, people a table and what to do next, and CI both.
func (s *session) printResult(plan *release.Plan, result *release.Result) error {
	header := []string{"size", "file"}
	var paths, notes []string
	var rows [][]string
	var files []fileReport
	for _, a := range result.Artifacts {
		file := describe(a)
		files = append(files, file)
		paths = append(paths, shown(file.Path))
		rows = append(rows, []string{progress.Size(file.Size), shown(file.Path)})
		if file.Note != "" {
			notes = append(notes, file.Platform+": "+file.Note)
		}
	}
	version := plan.Version
	tableNamesThem := !s.quiet && isTerminal(s.stdout) && isTerminal(s.stderr)
	if s.json || !tableNamesThem {
		report := map[string]any{
			"version": version.PEP440, "tag": version.Tag, "commit": version.Commit, "clean": version.Clean,
			"files": files,
		}
		if err := s.result(report, paths...); err != nil {
			return err
		}
	}
	s.display.settle()
	for _, warning := range result.Warnings {
		s.warn(warning)
	}
	for _, paragraph := range [][]string{byFolder(result.Artifacts), notes, s.nextSteps(plan, result)} {
		if len(paragraph) > 0 {
			s.notef("\n%s", strings.Join(paragraph, "\n"))
		}
	}
	if plan.WheelDir == "" {
		return nil
	}
	outputs := map[string]string{"version": version.PEP440, "semver": version.SemVer, "tag": version.Tag}
	if err := s.ci.WriteOutputs(outputs); err != nil {
		return err
	}
	return s.ci.WriteSummary("Built "+version.PEP440, header, rows)
}

// byFolder lists files below their folders' names, since a wheel's name alone nearly fills a line.
func byFolder(artifacts release.Artifacts) (lines []string) {
	folder := ""
	for _, a := range artifacts {
		dir := filepath.Dir(a.Path)
		if dir != folder {
			folder, lines = dir, append(lines, shown(dir)+string(filepath.Separator))
		}
		lines = append(lines, fmt.Sprintf("%9s  %s", progress.Size(a.Size), filepath.Base(a.Path)))
	}
	return lines
}

func (s *session) nextSteps(plan *release.Plan, result *release.Result) (lines []string) {
	if !plan.Executables && !plan.IsRecorded() {
		return nil
	}
	host, _ := target.Host()
	isPure := slices.ContainsFunc(result.Artifacts.Of(release.RuntimeWheel), (*release.Artifact).IsPure)
	isBuilt := func(p target.Platform) bool { return isPure || slices.Contains(plan.Platforms, p) }
	runsHere := isBuilt(host)
	if plan.WheelDir == "" {
		if runsHere {
			lines = append(lines, "Run it:", "  "+shellLine(shown(result.Artifacts.For(host).Of(release.Executable)[0].Path)))
		}
		if runsHere && result.Editable != "" {
			lines = append(lines, "Develop against it:", "  "+shellLine("pip", "install", "-e", localPath(result.Editable)))
		}
		return append(lines, "Make its wheels:", "  "+s.suggestedCommand("build"))
	}
	if runsHere {
		// Files, not names: pip then takes these very wheels, and an SDK's other dependencies from the index.
		install := []string{"pip", "install", "--force-reinstall"}
		for _, w := range result.Artifacts {
			if w.InstallsOn(host) {
				install = append(install, localPath(w.Path))
			}
		}
		lines = append(lines, "Try them, in a virtual environment:", "  "+shellLine(install...))
	}
	config := plan.Project.Config
	all := config.Exe.Platforms()
	switch {
	case slices.ContainsFunc(all, func(p target.Platform) bool { return !isBuilt(p) }):
		return append(lines, "Build every target:", "  "+s.suggestedCommand("build", "--targets=all"))
	case plan.Version.Tag == "" && config.Tag.Follow != "":
		return append(lines, "Cut a release:", "  "+s.suggestedCommand("tag", "--build"))
	case plan.Version.Tag == "":
		return append(lines, "Cut a release:", "  "+s.suggestedCommand("tag", "patch", "--build"))
	}
	return append(lines, s.towardsPublishing(plan.Project, plan.WheelDir)...)
}

func (s *session) towardsPublishing(project *release.Project, wheelDir string) []string {
	publish := []string{"publish", "--dry-run"}
	if project.Config.Publish.RepositoryURL == "" {
		publish = append(publish, "--repository-url", "UPLOAD_URL")
	}
	if wheelDir != project.WheelDir("") {
		publish = append(publish, wheelDir)
	}
	return []string{"Check them against the index:", "  " + s.suggestedCommand(publish...)}
}

// localPath keeps pip from taking a folder's name for a project's, or for a flag.
func localPath(path string) string {
	path = shown(path)
	if filepath.Dir(path) == "." || strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}
