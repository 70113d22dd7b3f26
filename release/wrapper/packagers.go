package wrapper

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// contacts are the fields of a package.json that lead to its people.
type contacts struct{ Author, Maintainers, Repository, Bugs any }

func (c contacts) source() string { return browsable(textOr(c.Repository, "url")) }

func isOnForge(repository string) bool {
	return strings.HasPrefix(repository, "https://github.com/") || strings.HasPrefix(repository, "https://gitlab.com/")
}

// tracker is the web address in "bugs", without credentials, or the one that npm would take from the repository.
func (c contacts) tracker() string {
	address, err := url.Parse(textOr(c.Bugs, "url"))
	if err == nil && address.Host != "" && slices.Contains([]string{"https", "http"}, address.Scheme) {
		address.User = nil
		return address.String()
	}
	if isOnForge(c.source()) {
		return c.source() + "/issues"
	}
	return ""
}

// names lists the author and the maintainers, without the addresses that npm lets follow a name.
func (c contacts) names() string {
	maintainers, _ := c.Maintainers.([]any)
	var names []string
	for _, person := range append([]any{c.Author}, maintainers...) {
		name := textOr(person, "name")
		if at := strings.IndexAny(name, "<("); at >= 0 {
			name = name[:at]
		}
		name = strings.Join(strings.Fields(name), " ")
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

var (
	markdownMark = regexp.MustCompile("[\\\\`*_\\[\\]<>&~]")
	inAutolink   = strings.NewReplacer("<", "%3C", ">", "%3E", " ", "%20")
)

// whomToTell is Markdown that says who they are, and where they take reports.
func (c contacts) whomToTell() string {
	whom := "this package's maintainers"
	if c.names() != "" {
		whom += " (" + markdownMark.ReplaceAllString(c.names(), `\$0`) + ")"
	}
	where := cmp.Or(c.tracker(), c.source())
	if where != "" {
		whom += " at <" + inAutolink.Replace(where) + ">"
	}
	return whom
}
