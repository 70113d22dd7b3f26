package exe

import (
	_ "embed"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/linkfree"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/internal/shebang"
)

var (
	//go:embed scripts/switch.sh
	switchScript string
	//go:embed scripts/guard.cjs
	guardScript string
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
func launchInputs(launch payload.Launch, app *closure.Closure, f form, thinFolder string) (inputs []payload.Input) {
	nodeDir := path.Dir(payload.NodePath)
	file := func(name string, kind payload.Kind, content string) {
		inputs = append(inputs, payload.Input{Path: name, Kind: kind, Data: []byte(content), Size: int64(len(content))})
	}
	link := func(name, to string) {
		inputs = append(inputs, payload.Input{Path: name, Kind: payload.Link, Link: to})
	}
	// A script outside any package would take its module type, and could take its imports, from a
	// package.json above the unpacked folder, where other users may write.
	file("package.json", payload.File, "{}\n")
	if f.servesUnix() {
		// Each dot in a thin wheel's module puts the app a folder further from Node's wheel.
		const toNode = "$tree/../"
		further := strings.Repeat("../", strings.Count(thinFolder, "/"))
		file(payload.SwitchPath, payload.Executable, strings.Replace(switchScript, toNode, toNode+further, 1))
	}
	if f.servesUnix() && !f.thin {
		file(payload.GuardPath, payload.File, guardScript)
	}
	for _, c := range launch.Commands {
		// Even where this version does not start through the link, a hook may have saved an earlier version's.
		if f.hasLinks() {
			link(path.Join(payload.ArgvLinkDir, c.Name), "../"+c.Path)
		}
	}
	for _, command := range []string{"npm", "npx"} {
		script := npmScript(app, command)
		if script == nil {
			continue
		}
		name, to := path.Join(nodeDir, command), "../../"+inPayload(script.Path)
		if f.hasLinks() {
			link(name, to)
		} else if f.servesUnix() {
			file(name, payload.Executable, linkfree.NodeShim(to))
		}
		if f.servesWindows() {
			node := "%~dp0node.exe"
			if f.thin {
				node = "%" + payload.AppNodeEnv + "%"
			}
			to = strings.NewReplacer("/", `\`, "%", "%%").Replace(to)
			file(name+".cmd", payload.File, `@"`+node+`" "%~dp0`+to+`" %*`+"\r\n")
		}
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

// noteFixedNodes warns of the app's own scripts, and its dependencies' commands, whose #! line does not ask PATH for
// `node`. Files keep their bytes, so nothing can lead such a script to the shipped Node.
func noteFixedNodes(app *closure.Closure, launch payload.Launch) (notes []string) {
	for _, f := range app.Files {
		script := &f
		if path.Base(path.Dir(f.Path)) == ".bin" {
			script = findFile(app, f.Path)
		} else if packageOf(f.Path) != "" {
			continue
		}
		isEntry := func(c payload.Command) bool { return c.Path == inPayload(script.Path) }
		if script == nil || !script.Executable || slices.ContainsFunc(launch.Commands, isEntry) {
			continue
		}
		line, _ := shebang.Read(script.Source) // Packing reports a file that cannot be read.
		findsSwitch := line.OnPath && line.Program == "node"
		if line.StartsNode() && !findsSwitch {
			notes = append(notes, fmt.Sprintf("the #! line of %s names a Node that users may not have; "+
				"make it `#!/usr/bin/env node`, or start the script with process.execPath", script.Path))
		} else if findsSwitch && line.Garbled {
			notes = append(notes, fmt.Sprintf("Linux cannot start %s by its #! line; write `env -S node` if the line has "+
				"flags and end it with LF, or start the script with process.execPath", script.Path))
		}
	}
	return notes
}
