package exe

import (
	"hash/crc32"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
)

// describeNode gives the launcher what it needs to share one unpacked Node between apps.
func describeNode(node nodedist.Node, p target.Platform) (payload.Node, error) {
	file, err := os.Open(node.Binary)
	if err != nil {
		return payload.Node{}, err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return payload.Node{Path: payload.NodePath + p.ExeSuffix, SHA256: node.SHA256, CRC: sum.Sum32()}, err
}

// launchInputs are the links and small files through which the app and its Node are started. Node's folder ends the
// app's PATH, so npm and npx go there, as in Node's own download, if the app depends on npm.
func launchInputs(launch payload.Launch, app *closure.Closure, p target.Platform) (inputs []payload.Input) {
	nodeDir := path.Dir(launch.Node.Path)
	text := func(name, content string) {
		inputs = append(inputs, payload.Input{Path: name, Data: []byte(content), Size: int64(len(content))})
	}
	link := func(name, to string) {
		inputs = append(inputs, payload.Input{Path: name, Kind: payload.Link, Link: to})
	}
	// A script outside any package would take its module type, and could take its imports, from a
	// package.json above the unpacked folder, where other users may write.
	text("package.json", "{}\n")
	if p.OS != target.Windows {
		link(path.Join(nodeDir, launch.Node.OwnName()), path.Base(launch.Node.Path))
	}
	for _, c := range launch.Commands {
		if path.Dir(c.Alias) == payload.AliasDir {
			link(c.Alias, "../"+c.Path)
		}
	}
	for _, command := range []string{"npm", "npx"} {
		script := npmScript(app, command)
		if script == nil {
			continue
		}
		name, to := path.Join(nodeDir, command), "../../"+inPayload(script.Path)
		if p.OS != target.Windows {
			link(name, to)
			continue
		}
		to = strings.NewReplacer("/", `\`, "%", "%%").Replace(to)
		text(name+".cmd", `@"%~dp0node.exe" "%~dp0`+to+`" %*`+"\r\n")
	}
	return inputs
}

// npmScript finds the script of npm or npx in the topmost copy of npm that ships.
func npmScript(app *closure.Closure, command string) (script *closure.File) {
	for _, pkg := range app.Packages {
		if pkg.Name != "npm" {
			continue
		}
		file := findFile(app, path.Join(pkg.Path, "bin", command+"-cli.js"))
		if file != nil && (script == nil || len(file.Path) < len(script.Path)) {
			script = file
		}
	}
	return script
}

// templateFolders hold files that an app copies into its user's project, where they must keep the user's Node.
var templateFolders = []string{"template", "templates", "blueprints", "boilerplate", "scaffold", "skeleton"}

// markScripts finds the programs whose #! line starts Node, which the launcher pins to the shipped one.
func markScripts(inputs []payload.Input) error {
	for i, in := range inputs {
		if in.Kind != payload.Executable || in.Source == "" || isTemplate(in.Path) {
			continue
		}
		head, err := readHead(in.Source)
		if err != nil {
			return err
		}
		line, _, isWhole := strings.Cut(string(head), "\n")
		if _, _, isNode := payload.SplitShebang(line); isNode && isWhole {
			inputs[i].Shebang = line
		}
	}
	return nil
}

// isTemplate goes by the folders inside a file's own package, since a package may have any name.
func isTemplate(file string) bool {
	folders := strings.Split(path.Dir(strings.TrimPrefix(file, packageOf(file))), "/")
	return slices.ContainsFunc(folders, func(folder string) bool { return slices.Contains(templateFolders, folder) })
}
