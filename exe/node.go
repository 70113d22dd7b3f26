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

// nodeInput is Node as every payload has it.
func nodeInput(node nodedist.Node, p target.Platform) (payload.Input, error) {
	return fileInput(payload.Input{
		Path: payload.NodePath + p.ExeSuffix, Kind: payload.Executable, Source: node.Binary, SHA256: node.SHA256,
		Lane: payload.NodeLane, Code: codeOf[p.Arch],
	})
}

// launchInputs are the links and small files through which the app and its Node are started.
func launchInputs(launch payload.Launch, f form, thinFolder string) []payload.Input {
	// A script outside any package would take its module type, and could take its imports, from a
	// package.json above the unpacked folder, where other users may write.
	inputs := []payload.Input{textInput("package.json", payload.File, "{}\n")}
	if f.servesUnix() && !launch.NeedsNoNode {
		// Each dot in a thin wheel's module puts the app a folder further from Node's wheel.
		const toNode = "$tree/../"
		script := strings.Replace(switchScript, toNode, toNode+strings.Repeat("../", strings.Count(thinFolder, "/")), 1)
		inputs = append(inputs, textInput(payload.SwitchPath, payload.Executable, script))
		if !f.thin {
			inputs = append(inputs, textInput(payload.GuardPath, payload.File, guardScript))
		}
	}
	for _, c := range launch.Commands {
		// A command gets its link even if it does not start through it: a hook may have saved that path from an
		// earlier version.
		if f.hasLinks() {
			link := payload.Input{Path: path.Join(payload.ArgvLinkDir, c.Name), Kind: payload.Link, Link: "../" + c.Path}
			inputs = append(inputs, link)
		}
	}
	return inputs
}

// noteFixedNodes warns of the app's own scripts, and its dependencies' commands, whose #! line does not ask PATH for
// `node`. Files keep their bytes, so nothing can lead such a script to the shipped Node.
func noteFixedNodes(app *closure.Closure, launch payload.Launch) (notes []string) {
	for _, f := range app.Files {
		script := &f
		isCommand := path.Base(path.Dir(f.Path)) == ".bin"
		isOwnProgram := f.Executable && packageOf(f.Path) == ""
		if isCommand {
			script = findFile(app, f.Path)
		} else if !isOwnProgram {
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
