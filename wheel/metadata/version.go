package metadata

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// A Version is a PEP 440 version. Its parts are kept as text, in normal form, since numbers have no upper bound.
type Version struct {
	epoch, release, pre, post, dev, local string
}

var versionSyntax = regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)` +
	`(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
	`(?:-(\d+)|[-_.]?(post|rev|r)[-_.]?(\d*))?` +
	`(?:[-_.]?(dev)[-_.]?(\d*))?` +
	`(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)

var preLabels = map[string]string{
	"alpha": "a", "a": "a", "beta": "b", "b": "b", "preview": "rc", "pre": "rc", "c": "rc", "rc": "rc",
}

// ParseVersion reads a version in any spelling that PEP 440 allows.
func ParseVersion(text string) (Version, error) {
	m := versionSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if m == nil {
		return Version{}, fmt.Errorf("%q is not a PEP 440 version, such as 1.2.3 or 1.2.3rc1", text)
	}
	v := Version{release: dotted(m[2])}
	if epoch := number(m[1]); epoch != "0" {
		v.epoch = epoch + "!"
	}
	if m[3] != "" {
		v.pre = preLabels[m[3]] + number(m[4])
	}
	if m[5] != "" || m[6] != "" {
		v.post = ".post" + number(m[5]+m[7])
	}
	if m[8] != "" {
		v.dev = ".dev" + number(m[9])
	}
	if m[10] != "" {
		v.local = "+" + dotted(m[10])
	}
	return v, nil
}

// String is the normal form.
func (v Version) String() string { return v.epoch + v.release + v.pre + v.post + v.dev + v.local }

// IsLocal reports a version with a +local part, which PyPI refuses.
func (v Version) IsLocal() bool { return v.local != "" }

// IsDevelopment reports a version with a .dev part.
func (v Version) IsDevelopment() bool { return v.dev != "" }

// Equal reports whether an index takes both for one release, as it does 1.2 and 1.2.0.
func (v Version) Equal(other Version) bool { return v.shortest() == other.shortest() }

func (v Version) shortest() Version {
	for strings.HasSuffix(v.release, ".0") {
		v.release = strings.TrimSuffix(v.release, ".0")
	}
	return v
}

func number(digits string) string { return cmp.Or(strings.TrimLeft(digits, "0"), "0") }

func dotted(text string) string {
	parts := separators.Split(text, -1)
	for i, part := range parts {
		if strings.Trim(part, "0123456789") == "" {
			parts[i] = number(part)
		}
	}
	return strings.Join(parts, ".")
}
