package npm

import (
	"slices"
	"strings"

	"nodewheel/exe/target"
)

// Platforms holds a package's "os", "cpu" and "libc" fields.
type Platforms struct{ OS, CPU, Libc []string }

// Limited reports whether any of the fields is set.
func (l Platforms) Limited() bool { return len(l.OS)+len(l.CPU)+len(l.Libc) > 0 }

// Allow reports whether a package manager on p would install the package.
func (l Platforms) Allow(p target.Platform) bool {
	libcFits := p.Libc == "" || allows(l.Libc, p.Libc)
	return allows(l.OS, p.NpmOS) && allows(l.CPU, p.Arch) && libcFits
}

func (l Platforms) String() string {
	return strings.Join(slices.Concat(l.OS, l.CPU, l.Libc), " ")
}

func allows(values []string, value string) bool {
	if slices.Contains(values, "!"+value) {
		return false
	}
	onlyRefusals := !slices.ContainsFunc(values, func(v string) bool { return !strings.HasPrefix(v, "!") })
	return onlyRefusals || slices.Contains(values, value) || slices.Contains(values, "any")
}
