package files

import (
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// FoldName is the same for any two names that macOS takes for one file: it ignores case, and how accents are encoded.
func FoldName(name string) string { return cases.Fold().String(norm.NFD.String(name)) }
