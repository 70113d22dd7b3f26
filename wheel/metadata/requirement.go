package metadata

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A Requirement is a PEP 508 dependency: name[extras]specifiers; marker, or name[extras] @ URL ; marker.
type Requirement struct {
	Name       string
	Extras     []string
	Specifiers []Specifier
	URL        string
	Marker     string
}

// A Specifier is one clause of a version range, such as >=3.9.
type Specifier struct{ Operator, Version string }

var (
	requirementHead = regexp.MustCompile(`^(` + namePattern + `)[ \t]*(?:\[([^\]]*)\])?[ \t]*(.*)$`)
	requirementURL  = regexp.MustCompile(`^@[ \t]*([^ \t]+)(?:[ \t]+(;.*))?$`)
	specifierSyntax = regexp.MustCompile(`^(===|~=|==|!=|<=|>=|<|>)[ \t]*([^\s;()]+)$`)
)

// ParseRequirement reads a dependency such as `acme[cli]>=1.2; python_version < "3.12"`.
func ParseRequirement(text string) (Requirement, error) {
	r, err := parseRequirement(strings.Trim(text, " \t"))
	if err != nil {
		return Requirement{}, fmt.Errorf("%q is not a valid requirement: %w", text, err)
	}
	return r, nil
}

func parseRequirement(text string) (Requirement, error) {
	m := requirementHead.FindStringSubmatch(text)
	if m == nil {
		return Requirement{}, errors.New("it must be one line that starts with a project's name")
	}
	r, rest := Requirement{Name: m[1]}, m[3]
	if strings.TrimSpace(m[2]) != "" {
		for extra := range strings.SplitSeq(m[2], ",") {
			extra = strings.TrimSpace(extra)
			if err := CheckName(extra); err != nil {
				return r, err
			}
			r.Extras = append(r.Extras, extra)
		}
	}
	if url := requirementURL.FindStringSubmatch(rest); url != nil {
		r.URL, rest = url[1], url[2]
	}
	versions, marker, hasMarker := strings.Cut(rest, ";")
	versions = strings.TrimSpace(versions)
	if strings.HasPrefix(versions, "(") && strings.HasSuffix(versions, ")") {
		versions = versions[1 : len(versions)-1]
	}
	var err error
	if r.Specifiers, err = ParseSpecifiers(versions); err != nil || !hasMarker {
		return r, err
	}
	r.Marker = strings.TrimSpace(marker)
	return r, checkMarker(r.Marker)
}

// ParseSpecifiers reads a version range such as ">=3.9, <4". An empty one allows every version.
func ParseSpecifiers(text string) ([]Specifier, error) {
	text = strings.TrimSuffix(strings.TrimSpace(text), ",")
	if text == "" {
		return nil, nil
	}
	var specifiers []Specifier
	for clause := range strings.SplitSeq(text, ",") {
		m := specifierSyntax.FindStringSubmatch(strings.TrimSpace(clause))
		if m == nil || !(Specifier{m[1], m[2]}).valid() {
			return nil, fmt.Errorf("%q is not a version specifier, such as >=1.2 or ==1.2.*", strings.TrimSpace(clause))
		}
		specifiers = append(specifiers, Specifier{m[1], m[2]})
	}
	return specifiers, nil
}

func (s Specifier) valid() bool {
	if s.Operator == "===" {
		return true
	}
	text, wildcard := strings.CutSuffix(s.Version, ".*")
	v, err := ParseVersion(text)
	matching := s.Operator == "==" || s.Operator == "!="
	switch {
	case err != nil:
		return false
	case wildcard:
		return matching && v.pre+v.post+v.dev+v.local == ""
	case v.IsLocal():
		return matching
	}
	return s.Operator != "~=" || strings.Contains(v.release, ".")
}

func (r Requirement) String() string {
	text := r.Name
	if len(r.Extras) > 0 {
		text += "[" + strings.Join(r.Extras, ",") + "]"
	}
	clauses := make([]string, len(r.Specifiers))
	for i, s := range r.Specifiers {
		clauses[i] = s.Operator + s.Version
	}
	text += strings.Join(clauses, ",")
	if r.URL != "" {
		text += " @ " + r.URL
		if r.Marker != "" {
			text += " " // or the semicolon would be part of the URL
		}
	}
	if r.Marker != "" {
		text += "; " + r.Marker
	}
	return text
}

// Pins reports whether the requirement is exactly ==version.
func (r Requirement) Pins(version Version) bool {
	if len(r.Specifiers) != 1 || r.Specifiers[0].Operator != "==" {
		return false
	}
	pinned, err := ParseVersion(r.Specifiers[0].Version)
	return err == nil && pinned.Equal(version)
}

// InExtra reports whether the requirement's marker depends on an extra.
func (r Requirement) InExtra() bool {
	for _, token := range markerToken.FindAllString(r.Marker, -1) {
		if token == "extra" {
			return true
		}
	}
	return false
}
