// Package metadata reads, writes and validates what describes a wheel: names,
// versions, requirements, file names, and the text files of its .dist-info folder.
package metadata

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const namePattern = `[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?`

var (
	validName  = regexp.MustCompile(`^` + namePattern + `$`)
	separators = regexp.MustCompile(`[-_.]+`)
)

// CheckName reports a name that no project or extra may have.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q is not a valid name: use ASCII letters, digits, '.', '_' and '-', "+
			"with a letter or digit at each end", name)
	}
	return nil
}

// NormalizeName is the form in which names are compared and indexes list them: acme-sdk.
func NormalizeName(name string) string {
	return strings.ToLower(separators.ReplaceAllString(name, "-"))
}

// SameName reports whether two names are spellings of one project's.
func SameName(a, b string) bool { return NormalizeName(a) == NormalizeName(b) }

// EscapeName is a name's form in file and folder names: acme_sdk.
func EscapeName(name string) string {
	return strings.ReplaceAll(NormalizeName(name), "-", "_")
}

var (
	identifier     = regexp.MustCompile(`^[\pL\p{Nl}_][\pL\p{Nl}\p{Nd}\p{Mn}\p{Mc}_]*$`)
	pythonKeywords = strings.Fields(`False None True and as assert async await break class continue def del elif
		else except
		finally for from global if import in is lambda nonlocal not or pass raise return try while with yield`)
)

// CheckModule reports a dotted name that Python cannot import.
func CheckModule(name string) error {
	for part := range strings.SplitSeq(name, ".") {
		if !identifier.MatchString(part) || slices.Contains(pythonKeywords, part) {
			return fmt.Errorf("%q is not a name that Python can import: use letters, digits and '_', "+
				"with no digit first, and no keyword", name)
		}
	}
	return nil
}
