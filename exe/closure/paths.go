package closure

import (
	"iter"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Inside this package a path is absolute, clean and spelled as on this machine's disk. Only names that leave it, for
// a pattern, a message or the payload, are relative and have slashes.

const separator = string(filepath.Separator)

// upTo yields path and each folder above it, as far as top or else the root of the disk.
func upTo(top, path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && path != top && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
	}
}

// relative spells file from dir, with slashes. Both are absolute.
func relative(dir, file string) string {
	// This runs for every file, and Rel would add a twelfth to the time of a walk.
	rel, below := strings.CutPrefix(file, dir+separator)
	if !below {
		rel, _ = filepath.Rel(dir, file)
	}
	return filepath.ToSlash(rel)
}

const modulesPart = separator + "node_modules" + separator

func isInstalled(path string) bool { return strings.Contains(path, modulesPart) }

// modulesOf returns the node_modules folder that holds an installed package.
func modulesOf(dir string) string {
	return filepath.Join(dir[:strings.LastIndex(dir, modulesPart)+1], "node_modules")
}

// spellings returns the paths on disk that a relative name stands for, with its accents in either Unicode form.
func spellings(dir, name string) []string {
	paths := []string{dir}
	for part := range strings.SplitSeq(name, "/") {
		var found []string
		for _, parent := range paths {
			if norm.NFD.String(part) == norm.NFC.String(part) {
				found = append(found, filepath.Join(parent, part))
				continue
			}
			entries, _ := os.ReadDir(parent) // What is no folder holds nothing.
			for _, entry := range entries {
				if norm.NFC.String(entry.Name()) == norm.NFC.String(part) {
					found = append(found, filepath.Join(parent, entry.Name()))
				}
			}
		}
		paths = found
	}
	return paths
}
