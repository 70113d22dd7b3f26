package wheel

import (
	"maps"
	"path"
	"slices"

	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/locator"
	"nodewheel/wheel/metadata"
)

// thinRuntime is the wheel of an app's image: plain files, and a requirement for Node.
func (s *Set) thinRuntime(e Executable) (runtimeDraft, error) {
	r, image := s.runtime, e.Image
	suffixes := slices.Sorted(maps.Keys(e.Sidecars))
	draft := runtimeDraft{
		files: image, account: &image.Contents,
		record: metadata.RuntimeRecord{
			Platform: metadata.AnyPlatform, Name: r.Settings.ExeName, Executable: r.Settings.ThinProgram(),
			Sidecars: suffixes, App: path.Join(r.Settings.Folder(), payload.AppDir),
		},
	}
	c := &draft.Contents
	c.Core, c.Files = r.core, r.Settings.ModuleFiles()
	draft.record.NeedsNoNode = image.Launch.NeedsNoNode
	if !image.Launch.NeedsNoNode {
		c.Core.RequiresDist = []string{locator.NodeProject + ">=" + image.Contents.Node}
	}

	s.addCommands(c, true)
	first, isPure := r.Settings.Commands[0], e.Platform == target.Platform{}
	script := first
	// Windows cannot run the wheel's shell script, so there some installed command must start the app.
	installsFirst := c.EntryPoints[metadata.ConsoleScripts][first] != ""
	reachesWindows := isPure || e.Platform.OS == target.Windows
	if reachesWindows && !installsFirst {
		script = r.Settings.SpareCommand()
		c.EntryPoints = c.EntryPoints.With(metadata.ConsoleScripts, map[string]string{script: r.Settings.ConsoleScripts()[first]})
	}
	c.Files = append(c.Files, r.Settings.ThinFiles(image, suffixes, script)...)
	for _, f := range image.Files {
		if f.Kind != payload.Dir {
			c.Files = append(c.Files, archive.File{Name: r.Settings.Folder() + "/" + f.Path, Source: f.Source, Data: f.Data})
		}
	}
	for _, suffix := range suffixes {
		files, err := sidecarFiles(e.Sidecars[suffix], r.Settings.ThinProgram()+suffix)
		if err != nil {
			return draft, err
		}
		c.Files, draft.named = append(c.Files, files...), append(draft.named, e.Sidecars[suffix])
	}
	c.Files = append(c.Files, r.configFiles()...)
	if !isPure {
		draft.record.Platform = e.Platform.String()
	}
	return draft, nil
}
