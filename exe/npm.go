package exe

import (
	"context"
	_ "embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/contents"
	"nodewheel/exe/linkfree"
	"nodewheel/exe/nodedist"
	"nodewheel/exe/npm"
	"nodewheel/exe/payload"
	"nodewheel/internal/shebang"
)

//go:embed scripts/npm.cjs
var thinNpmScript string

// npmFolder is where Node's own download has npm.
const npmFolder = "node/lib/node_modules/npm"

// addNpm puts npm and npx into Node's folder, which ends the app's PATH. They are those that the app depends on, or
// else, if it asks for them, Node's own.
func (b *builder) addNpm(image *contents.Image, app *closure.Closure, f form) error {
	folder := dependedOnNpm(app)
	if folder == "" && !b.App.Npm {
		return nil
	}
	if folder == "" && !f.thin {
		own, err := b.npm()
		if err != nil {
			return err
		}
		image.Files = append(image.Files, own.Files...)
		image.Contents.Packages = append(image.Contents.Packages, own.Contents.Packages...)
		folder = npmFolder
	}
	for _, command := range []string{"npm", "npx"} {
		name := path.Join(path.Dir(payload.NodePath), command)
		to := "../../" + path.Join(folder, "bin", command+"-cli.js")
		switch {
		case folder == "": // A thin app runs the npm in Node's wheel.
			toSite := strings.Repeat("../", strings.Count(path.Join(b.App.ThinFolder, name), "/"))
			script := strings.Replace(thinNpmScript, `toSite = ".."`, `toSite = "`+path.Clean(toSite)+`"`, 1)
			image.Files, to = append(image.Files, textInput(name, payload.Executable, script)), command
		case f.hasLinks():
			image.Files = append(image.Files, payload.Input{Path: name, Kind: payload.Link, Link: to})
		case f.servesUnix():
			image.Files = append(image.Files, textInput(name, payload.Executable, linkfree.NodeShim(to)))
		}
		if f.servesWindows() {
			image.Files = append(image.Files, textInput(name+".cmd", payload.File, batchFile(to, f)))
		}
	}
	return nil
}

// batchFile runs a script, given relative to Node's folder.
func batchFile(script string, f form) string {
	node := "%~dp0node.exe"
	if f.thin {
		node = "%" + payload.AppNodeEnv + "%"
	}
	return `@"` + node + `" "%~dp0` + strings.NewReplacer("/", `\`, "%", "%%").Replace(script) + `" %*` + "\r\n"
}

// dependedOnNpm returns the image's folder of the topmost copy of npm among the app's packages, or "".
func dependedOnNpm(app *closure.Closure) (folder string) {
	for _, pkg := range app.Packages {
		isNpm := pkg.Name == "npm" && findFile(app, path.Join(pkg.Path, "bin/npm-cli.js")) != nil
		if isNpm && (folder == "" || len(inPayload(pkg.Path)) < len(folder)) {
			folder = inPayload(pkg.Path)
		}
	}
	return folder
}

// fetchNpm returns the files and packages of Node's own npm, less its manual.
func (b *Prepared) fetchNpm(ctx context.Context) (*contents.Image, error) {
	dirs, err := npm.Fetch(ctx, b.cache, b.project.Root, []npm.Release{nodedist.Npm})
	if err != nil {
		return nil, err
	}
	image := &contents.Image{}
	err = fs.WalkDir(os.DirFS(dirs[0]), ".", func(name string, item fs.DirEntry, err error) error {
		source := filepath.Join(dirs[0], name)
		switch {
		case err != nil:
			return err
		case name == "docs" || name == "man":
			return fs.SkipDir
		case item.IsDir():
			return addNpmPackage(image, path.Join(npmFolder, name), source)
		}
		info, err := item.Info()
		if err != nil {
			return err
		}
		in := payload.Input{Path: path.Join(npmFolder, name), Source: source, Size: info.Size()}
		// Windows keeps no modes, and the bytes must not depend on the host.
		line, err := shebang.Read(source)
		if line.IsScript() {
			in.Kind = payload.Executable
		}
		image.Files = append(image.Files, in)
		return err
	})
	return image, err
}

// addNpmPackage lists a folder in the account if it is a package: npm, or one that npm's tarball brings.
func addNpmPackage(image *contents.Image, folder, source string) error {
	holdsPackages := path.Base(folder) == "node_modules" || strings.HasPrefix(path.Base(folder), "@")
	if holdsPackages || packageOf(folder+"/") != folder {
		return nil
	}
	m, err := npm.ReadManifest(source)
	if err != nil {
		return err
	}
	listed, all := contents.Package{Name: m.Name, Version: m.Version, License: m.License, Path: folder}, &image.Contents
	if folder == npmFolder {
		listed.Integrity = nodedist.Npm.Integrity
	} else {
		all.Packages[0].Dependencies = append(all.Packages[0].Dependencies, folder)
	}
	all.Packages = append(all.Packages, listed)
	return nil
}
