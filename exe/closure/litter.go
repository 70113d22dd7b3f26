package closure

import (
	"os"
	"path/filepath"
	"strings"

	"nodewheel/exe/npm"
	"nodewheel/exe/packlist"
	"nodewheel/internal/files"
	"nodewheel/internal/secrets"
)

// neverShipped names what is no part of an app, whether or not git ignores it.
var neverShipped = append([]string{
	".git", ".hg", ".svn", ".jj", ".DS_Store", "._*", ".*.sw[op]", "__pycache__", ".yarn", ".pnpm-store",
	packlist.IgnoreFile, "dist-exe", "dist-python", StageName, npm.InstallMarker,
}, secrets.Folders...)

// StageName is the folder, in each of our output folders, where a build's files wait for their checks.
const StageName = ".nodewheel-stage"

// isToolOutput recognises a virtual environment or a cache by what it holds, and our own outputs
// file by file: they may lie among the app's.
func isToolOutput(it item) bool {
	if it.dir {
		holds := func(name string) bool { return files.Exists(it.source, name) }
		return holds("pyvenv.cfg") || holds("CACHEDIR.TAG") || holds("conda-meta")
	}
	name, dir := filepath.Base(it.path), filepath.Dir(it.source)
	if !files.MatchAny([]string{"*.whl", "release.json", "SHA256SUMS", ".gitignore"}, name) {
		return false
	}
	ignored, _ := os.ReadFile(filepath.Join(dir, ".gitignore"))
	isOutputDir := files.Exists(dir, StageName) || files.Exists(dir, "release.json") && files.Exists(dir, "SHA256SUMS")
	return strings.Contains(string(ignored), StageName) || name != ".gitignore" && isOutputDir
}

// buildLitter is left out even from an ignored folder that holds entry points.
var buildLitter = []string{"*.log", "*.tsbuildinfo", "*.whl", ".gitignore"}

// These are left out without asking when git ignores them.
var (
	litterFiles = append([]string{
		"*.log.*", "*.{pid,tmp,bak,orig,rej,pyc,lcov,iml,tgz,cpuprofile,heapsnapshot}", "*~", "Thumbs.db", "nohup.out",
		"junit.xml", ".coverage{,.*}", "coverage.xml", ".*cache", ".python-version", "*.code-workspace",
	}, buildLitter...)
	litterFolders = []string{
		"log", "logs", "coverage", "htmlcov", ".nyc_output", "test-results", "playwright-report", "{,.}{tmp,temp,venv}",
		".tox", ".nox", "*.egg-info", ".hypothesis", ".*cache", ".turbo", ".nx", ".wireit", ".npm", ".direnv", ".idea",
		".vscode", ".zed", ".history", ".claude", ".cursor",
	}
)

func isLitter(it item) bool {
	if it.dir {
		isHooks := strings.HasSuffix(filepath.ToSlash(it.path), huskyHooks)
		return isHooks || files.MatchAny(litterFolders, filepath.Base(it.path))
	}
	return files.MatchAny(litterFiles, filepath.Base(it.path))
}
