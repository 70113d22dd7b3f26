package audit

import (
	"io/fs"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"nodewheel/internal/files"
	"nodewheel/wheel/metadata"
)

// Unix file types, as ZIP records them.
const (
	typeMask    = 0o170000
	typeRegular = 0o100000
	typeLink    = 0o120000
)

func (m *member) isFolder() bool { return strings.HasSuffix(m.name, "/") }

// dataKey splits the name of a file in NAME-VERSION.data/KEY/. Like pip, it takes any top folder that ends in .data.
func (m *member) dataKey() (key, file string) {
	top, rest, _ := strings.Cut(m.name, "/")
	if !strings.HasSuffix(top, ".data") || m.isFolder() {
		return "", ""
	}
	key, file, _ = strings.Cut(rest, "/")
	return key, file
}

func isPlainText(name string) bool {
	return utf8.ValidString(name) && !strings.ContainsFunc(name, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
	})
}

func (a *auditor) checkNames() {
	const longestPart = 255
	names, folded := make([]string, len(a.members)), map[string]string{}
	for i, m := range a.members {
		names[i] = m.name
		name := strings.TrimSuffix(m.name, "/")
		switch {
		case !isPlainText(name):
			a.errorf("the name %q is not printable UTF-8, which PyPI and uv refuse", m.name)
		case !fs.ValidPath(name) || name == "." || strings.Contains(name, `\`):
			a.errorf("the name %q is not a plain relative path with forward slashes", m.name)
		case m.flags&flagUTF8 == 0 && utf8.RuneCountInString(name) != len(name):
			a.errorf("the name %s is not marked as UTF-8, which PyPI refuses", m.name)
		case slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return len(part) > longestPart }):
			a.errorf("a part of the name %s is over %d bytes, which file systems refuse", m.name, longestPart)
		}
		other, clash := folded[files.FoldName(m.name)]
		heedsCase := strings.Contains(a.Filename.Platform, "linux")
		if clash && !m.isFolder() && !heedsCase {
			a.addf(a.conventionSeverity(), "%s and %s differ only in case or Unicode form, "+
				"so one overwrites the other on macOS and Windows", other, m.name)
		}
		folded[files.FoldName(m.name)] = m.name
	}
	slices.Sort(names)
	for _, name := range names {
		i, _ := slices.BinarySearch(names, name+"/")
		if i < len(names) && strings.HasPrefix(names[i], name+"/") {
			a.errorf("%s is both a file and a folder", name)
		}
	}
}

func (a *auditor) checkLayout() {
	for _, m := range a.members {
		key, file := m.dataKey()
		switch {
		case key == "":
		case file == "" || !slices.Contains([]string{"purelib", "platlib", "headers", "scripts", "data"}, key):
			a.errorf("%s is not below purelib, platlib, headers, scripts or data, "+
				"which installers refuse in a .data folder", m.name)
		case !strings.HasPrefix(m.name, strings.TrimSuffix(a.distInfo, "dist-info")+"data/"):
			a.errorf("%s is in a .data folder that is not named like the .dist-info folder, "+
				"so pip and uv install it differently", m.name)
		case key == "scripts" && strings.Contains(file, "/"):
			a.errorf("%s is in a folder below scripts, which uv refuses", m.name)
		case (key == "purelib" || key == "platlib") && a.byName[file] != nil:
			a.errorf("%s and %s are installed to the same place", m.name, file)
		}
		file, ok := strings.CutPrefix(m.name, a.distInfo+"/")
		if ok && slices.Contains([]string{"INSTALLER", "REQUESTED", "RECORD.jws", "RECORD.p7s"}, file) {
			a.warnf("%s does not belong in a wheel", m.name)
		}
	}
}

// checkModes asks for what pip needs: uv is more forgiving, so an install by uv proves nothing.
func (a *auditor) checkModes() {
	onUnix := !strings.HasPrefix(a.Filename.Platform, "win")
	for _, m := range a.members {
		key, _ := m.dataKey()
		isPlatformProgram := m.program && !m.forWindows && a.Filename.Platform != metadata.AnyPlatform
		mustRun := onUnix && (key == "scripts" || isPlatformProgram)
		switch {
		case m.mode&typeMask == typeLink:
			a.errorf("%s is a symbolic link, which installers turn into a text file", m.name)
		case mustRun && m.mode&0o111 == 0:
			a.errorf("%s is a program, but its mode %#o lacks the exec bit, so pip installs it unable to run",
				m.name, m.mode&^typeMask)
		case mustRun && m.mode&typeMask != typeRegular:
			a.errorf("%s has exec bits, but its mode is not marked as a regular file's (0100000), so pip ignores them",
				m.name)
		}
	}
}
