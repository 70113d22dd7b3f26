package locator

import (
	"path"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/wheel/metadata"
)

// A Layout says where one platform's programs are installed. The generated Python reads it too.
type Layout struct {
	System string `json:"system"` // Python's sys.platform, which npm spells alike
	CPU    string `json:"cpu"`
	Libc   string `json:"libc"` // on Linux

	// Folder holds the executable and its sidecars. It is below the module if it is RuntimeFolder,
	// and otherwise below the installation's prefix. The paths that follow are relative to it.
	Folder     string   `json:"folder"`
	Executable string   `json:"executable"`
	Sidecars   []string `json:"sidecars"` // in the order of their suffixes
	// Aliases are small programs that start the executable as one of its commands.
	Aliases map[string]string `json:"aliases"`
}

const scriptsFolder = "bin"

// InPackage keeps the programs in the module's runtime/ folder. Only Python can find them there.
func (s Settings) InPackage(p target.Platform) Layout {
	return s.layout(p, RuntimeFolder, s.Executable(p), AliasFolder(p), s.Commands[1:])
}

// AliasFolder, in runtime/, holds a platform's aliases.
func AliasFolder(p target.Platform) string { return "commands-" + p.String() }

// InScripts installs the executable itself as the first command. Installers move or link a
// package's commands together, so its sidecars and aliases stay beside it.
func (s Settings) InScripts(p target.Platform) Layout {
	return s.layout(p, scriptsFolder, s.Commands[0]+p.ExeSuffix, "", s.Commands[1:])
}

// InLibexec installs only aliases as commands, for sidecars that cannot be among them. It is not
// for Windows, where the way from the commands to any other folder differs with the installer.
func (s Settings) InLibexec(p target.Platform) Layout {
	return s.layout(p, "libexec/"+s.Module, s.Executable(p), "../../"+scriptsFolder, s.Commands)
}

func (s Settings) layout(p target.Platform, folder, executable, aliasFolder string, aliased []string) Layout {
	l := Layout{
		System: p.NpmOS, CPU: p.WheelArch, Libc: p.Libc, Folder: folder, Executable: executable,
		Sidecars: []string{}, Aliases: map[string]string{},
	}
	for _, suffix := range s.Sidecars[p] {
		l.Sidecars = append(l.Sidecars, p.SidecarName(executable, suffix))
	}
	for _, command := range aliased {
		l.Aliases[command] = path.Join(aliasFolder, command+p.ExeSuffix)
	}
	return l
}

// IsNative reports that the commands are programs, and need no Python entry points.
func (l Layout) IsNative() bool { return l.Folder != RuntimeFolder }

// Member is the name in a wheel that installs a file at one of a layout's paths.
func (s Settings) Member(wheel metadata.Filename, l Layout, file string) string {
	file = path.Join(l.Folder, file)
	if !l.IsNative() {
		return s.Folder() + "/" + file
	}
	if script, ok := strings.CutPrefix(file, scriptsFolder+"/"); ok {
		return wheel.DataDir() + "/scripts/" + script
	}
	return wheel.DataDir() + "/data/" + file
}
