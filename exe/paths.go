package exe

import (
	"path"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/payload"
)

// findFile returns the file at name, following links as the system will once the app is unpacked.
func findFile(app *closure.Closure, name string) *closure.File {
	const maxLinks = 40
	parts, at, links := strings.Split(name, "/"), ".", 0
	var found *closure.File
	for len(parts) > 0 && links <= maxLinks {
		at, parts, found = path.Join(at, parts[0]), parts[1:], nil
		i, listed := slices.BinarySearchFunc(app.Files, at, comparePath)
		if listed && app.Files[i].Link != "" {
			at, parts = path.Dir(at), append(strings.Split(app.Files[i].Link, "/"), parts...)
			links++
		} else if listed && !app.Files[i].Dir {
			found = &app.Files[i]
		}
	}
	return found
}

func comparePath(f closure.File, name string) int { return strings.Compare(f.Path, name) }

// packageOf returns the folder of the installed package that holds a file, or "" for the app's own files.
func packageOf(file string) string {
	parts := strings.Split(file, "/")
	for i, part := range slices.Backward(parts[:len(parts)-1]) {
		if part == "node_modules" {
			if strings.HasPrefix(parts[i+1], "@") {
				i++
			}
			return path.Join(parts[:min(i+2, len(parts))]...)
		}
	}
	return ""
}

// inPayload turns a path among the app's files into the payload's, and inApp turns it back.
func inPayload(appPath string) string { return path.Join(payload.AppDir, appPath) }

func inApp(payloadPath string) string { return strings.TrimPrefix(payloadPath, payload.AppDir+"/") }
