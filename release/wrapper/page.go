package wrapper

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"nodewheel/internal/textfile"
	"nodewheel/wheel"
)

// Page is what the index shows of the wrapper in dir: that it is a repackaging, and whose, and then the tool's own
// README, licence and links.
func (t *Tool) Page(dir string) (wheel.Page, error) {
	var upstream, own contacts
	readme, err := t.readme()
	err = errors.Join(err,
		textfile.JSON(filepath.Join(t.dir, ManifestName), &upstream), textfile.JSON(filepath.Join(dir, ManifestName), &own))
	if err != nil {
		return wheel.Page{}, err
	}
	if isOnForge(upstream.source()) {
		fields, _ := upstream.Repository.(map[string]any)
		readme = withAbsoluteLinks(readme, upstream.source(), textOr(fields["directory"], ""))
	}
	notice := fmt.Sprintf("> This is a repackaging of the npm package `%s` %s for Python's installers. "+
		"You need not install Node.js.\n> Please report problems with installing it to %s, "+
		"and not to the tool's authors.\n\n", t.Name, t.Version, own.whomToTell())
	return wheel.Page{
		Description: notice + readme,
		License:     t.Manifest.License,
		Maintainer:  own.names(),
		// The labels keep readers from taking the tool's repository for the wrapper's.
		URLs: map[string]string{
			"Homepage": t.Manifest.Homepage, "Upstream source": upstream.source(), "Upstream issues": upstream.tracker(),
			"Packaging source": own.source(), "Packaging issues": own.tracker(),
		},
	}, nil
}

// textOr reads a field that npm takes either as a string or as an object with that string under key.
func textOr(value any, key string) string {
	if object, ok := value.(map[string]any); ok {
		value = object[key]
	}
	text, _ := value.(string)
	return text
}

var (
	shorthand = regexp.MustCompile(`^(?:(github|gitlab|bitbucket):)?([\w-]+/[\w.-]+)$`)
	scpLike   = regexp.MustCompile(`^[\w-]+@([\w.-]+):`)
	hosts     = map[string]string{
		"": "github.com", "github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org",
	}
)

// browsable turns the forms of "repository" that npm takes into a web address without credentials, or "".
func browsable(repository string) string {
	if parts := shorthand.FindStringSubmatch(repository); parts != nil {
		repository = "https://" + hosts[parts[1]] + "/" + parts[2]
	}
	address, err := url.Parse(scpLike.ReplaceAllString(repository, "ssh://$1/"))
	if err != nil || address.Host == "" {
		return ""
	}
	return "https://" + address.Hostname() + strings.TrimSuffix(strings.TrimSuffix(address.EscapedPath(), "/"), ".git")
}

var readmeName = regexp.MustCompile(`(?i)^readme(\.md|\.markdown)?$`)

func (t *Tool) readme() (string, error) {
	items, err := os.ReadDir(t.dir)
	for _, item := range items {
		if readmeName.MatchString(item.Name()) && item.Type().IsRegular() {
			text, err := textfile.Read(filepath.Join(t.dir, item.Name()))
			return string(text), err
		}
	}
	return t.Manifest.Description, err
}

// linkOrCode finds the start and the target of a link: inline, by reference, or in HTML. It also matches code, so that
// nothing inside code is taken for a link.
var linkOrCode = regexp.MustCompile("(?s:```.*?```)|`[^`\n]*`|" +
	`(\]\(|(?m:^\[[^\]^]+\]: +)|\b(?:src|href)=")([^\s)"]+)`)

var imageName = regexp.MustCompile(`(?i)\.(png|jpe?g|gif|svg|webp)$`)

// withAbsoluteLinks points a README's relative links into the repository. npm's site does that, and PyPI does not.
func withAbsoluteLinks(readme, repository, folder string) string {
	return linkOrCode.ReplaceAllStringFunc(readme, func(found string) string {
		parts := linkOrCode.FindStringSubmatch(found)
		start, target := parts[1], parts[2]
		address, err := url.Parse(target)
		isFile := err == nil && address.Path != "" && address.Scheme+address.Host == ""
		if !isFile {
			return found
		}
		view := "/blob/HEAD"
		if imageName.MatchString(address.Path) {
			view = "/raw/HEAD"
		}
		if !strings.HasPrefix(target, "/") {
			target = path.Join("/", folder, target)
		}
		return start + repository + view + target
	})
}
