package closure

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/exe/npm"
	"nodewheel/internal/files"
)

// neverShipped names what is no part of an app, whether or not git ignores it.
var neverShipped = []string{
	".git", ".hg", ".svn", ".jj", ".ssh", ".gnupg", ".aws", ".DS_Store", "._*", ".*.sw[op]", "__pycache__", ".yarn", ".pnpm-store",
	"dist-exe", "dist-python", StageName, npm.InstallMarker,
}

// StageName is the folder, in each of our output folders, where a build's files wait for their checks.
const StageName = ".nodewheel-stage"

// isToolOutput recognises a virtual environment or a cache by what it holds, and our own outputs
// file by file: they may lie among the app's.
func isToolOutput(it item) bool {
	if it.dir {
		return files.Exists(it.source, "pyvenv.cfg") || files.Exists(it.source, "CACHEDIR.TAG") || files.Exists(it.source, "conda-meta")
	}
	name, dir := filepath.Base(it.path), filepath.Dir(it.source)
	if !matchAny([]string{"*.whl", "release.json", "SHA256SUMS", ".gitignore"}, name) {
		return false
	}
	ignored, _ := os.ReadFile(dir + "/.gitignore")
	isOutputDir := files.Exists(dir, StageName) || files.Exists(dir, "release.json") && files.Exists(dir, "SHA256SUMS")
	return strings.Contains(string(ignored), StageName) || name != ".gitignore" && isOutputDir
}

// buildLitter is left out even from an ignored folder that holds entry points.
var buildLitter = []string{"*.log", "*.tsbuildinfo", "*.whl", ".gitignore"}

// These are left out without asking when git ignores them.
var (
	litterFiles = append([]string{
		"*.log.*", "*.{pid,tmp,bak,orig,rej,pyc,lcov,iml,tgz,cpuprofile,heapsnapshot}", "*~", "Thumbs.db", "nohup.out", "junit.xml",
		".coverage", ".coverage.*", "coverage.xml", ".*cache", ".node_repl_history", ".python-version", "*.code-workspace",
		"package-lock.json", "yarn.lock", "pnpm-lock.yaml", "uv.lock", "poetry.lock",
	}, buildLitter...)
	litterFolders = []string{
		"log", "logs", "coverage", "htmlcov", ".nyc_output", "test-results", "playwright-report", "tmp", "temp", ".tmp", ".temp",
		"venv", ".venv", ".tox", ".nox", "*.egg-info", ".hypothesis", ".*cache", ".turbo", ".nx", ".wireit", ".npm", ".direnv",
		".idea", ".vscode", ".zed", ".history", ".claude", ".cursor",
	}
)

func isLitter(it item) bool {
	if it.dir {
		return matchAny(litterFolders, filepath.Base(it.path)) || doublestar.PathMatchUnvalidated(filepath.FromSlash(huskyHooks), it.path)
	}
	return matchAny(litterFiles, filepath.Base(it.path))
}

// managerSettings can hold registry tokens, and no app misses them.
var managerSettings = []string{".npmrc", ".yarnrc", ".yarnrc.yml", ".pypirc"}

var (
	secretNames = append([]string{
		".env", ".env[._~-]*", "*.env", ".envrc*", ".npmrc[._~-]*", ".dev.vars", ".netrc", ".git-credentials",
		"id_{rsa,dsa,ecdsa,ed25519}", "*.{p12,pfx,jks,keystore,ppk}",
	}, managerSettings...)
	// Templates hold no values, and code that mentions a key is still code.
	templateNames = []string{"*.{example,sample,template,dist}", "{example,sample,template}.env"}
	codeNames     = []string{"*.{js,mjs,cjs,jsx,ts,mts,cts,tsx,map,md,html,css,wasm}"}

	// The line breaks may be escaped, as in a service account's JSON.
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn])+[A-Za-z0-9+/]`)
)

const maxKeyFile = 256 << 10

func isSecret(it item) (bool, error) {
	name := strings.ToLower(filepath.Base(it.path))
	if matchAny(templateNames, name) {
		return false, nil
	}
	if matchAny(secretNames, name) {
		return true, nil
	}
	if !it.isText() || it.size > maxKeyFile || matchAny(codeNames, name) {
		return false, nil
	}
	data, err := os.ReadFile(it.source)
	// In DER, a key is a sequence that starts with its version. A certificate has none there.
	derKey := matchAny([]string{"*.{key,p8,pk8}"}, name) && bytes.HasPrefix(data, []byte{0x30})
	versioned := strings.HasSuffix(name, ".der") && bytes.Contains(data[:min(len(data), 6)], []byte{2, 1})
	return derKey || versioned || privateKey.Match(data), err
}
