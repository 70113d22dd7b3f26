package publish

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"nodewheel/internal/progress"
	"nodewheel/wheel/metadata"
)

const (
	acceptListing = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.01"
	maxListing    = 64 << 20
)

// A listed file is one entry of a project's page in the Simple API.
type listed struct {
	Filename, URL string
	Hashes        map[string]string
	Size          *int64 // only a page in JSON may give it
}

// list reads what the index holds of a project.
func (c *client) list(ctx context.Context, project string) ([]listed, error) {
	page := c.simple.JoinPath(metadata.NormalizeName(project) + "/")
	reply, err := c.getPage(ctx, page)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	// Some indexes send readers of a project that they lack on to a public index.
	to, _ := reply.Location()
	isSentElsewhere := reply.StatusCode/100 == 3 && to != nil && !sameOrigin(page, to)
	switch {
	case reply.StatusCode == http.StatusNotFound, isSentElsewhere:
		return nil, nil
	case reply.StatusCode == http.StatusUnauthorized, reply.StatusCode == http.StatusForbidden:
		return nil, fmt.Errorf("reading %s: %w; check the credentials (an index on another host takes its own, "+
			"as --index-url https://USER:PASSWORD@HOST/...)", page, c.refusal(reply))
	case reply.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("reading %s: %w", page, c.refusal(reply))
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, reply.Body, maxListing))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", page, c.broken(ctx, page, err))
	}
	files, err := parseListing(reply.Header.Get("Content-Type"), body)
	if err != nil {
		return nil, fmt.Errorf("%s is not a Simple API page (%s); name the index's address with --index-url",
			page, c.quote(err.Error()))
	}
	for i, file := range files {
		if address, err := reply.Request.URL.Parse(file.URL); err == nil {
			files[i].URL = address.String()
		}
	}
	return files, nil
}

func (c *client) getPage(ctx context.Context, page *url.URL) (*http.Response, error) {
	header := http.Header{"Accept": {acceptListing}, "Cache-Control": {"max-age=0"}}
	return c.do(ctx, call{address: page, header: header, login: c.simpleLogin, follow: sameOrigin})
}

// locate tries the guesses at the index's address. At a wrong one, every project would seem new and no conflict
// would show.
func (c *client) locate(ctx context.Context) error {
	var first error
	for _, guess := range c.guesses {
		reply, err := c.getPage(ctx, guess)
		if err != nil {
			return err
		}
		if reply.StatusCode == http.StatusOK {
			c.simple = guess
			return reply.Body.Close()
		}
		first = cmp.Or(first, fmt.Errorf("the index was looked for at %s, but %w; check the credentials, "+
			"or name the address that pip installs from with --index-url", guess, c.refusal(reply)))
		_ = reply.Body.Close()
	}
	return first
}

func parseListing(contentType string, body []byte) ([]listed, error) {
	if strings.Contains(contentType, "json") {
		var page struct {
			Meta struct {
				Version string `json:"api-version"`
			}
			Files []listed
		}
		if err := json.Unmarshal(body, &page); err != nil {
			return nil, err
		}
		if !strings.HasPrefix(page.Meta.Version, "1.") {
			return nil, fmt.Errorf("its api-version is %q, not 1.x", page.Meta.Version)
		}
		return page.Files, nil
	}
	if !strings.Contains(contentType, "html") {
		return nil, fmt.Errorf("its content type is %q", contentType)
	}
	page, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	var files []listed
	for node := range page.Descendants() {
		for _, attribute := range node.Attr {
			if node.Data == "a" && attribute.Key == "href" {
				address, fragment, _ := strings.Cut(attribute.Val, "#")
				algorithm, digest, _ := strings.Cut(fragment, "=")
				hashes := map[string]string{algorithm: digest}
				files = append(files, listed{Filename: textOf(node), URL: address, Hashes: hashes})
			}
		}
	}
	return files, nil
}

// digest is a listed file's SHA-256. Where the index states none, the file is read.
func (c *client) digest(ctx context.Context, file listed, size int64) (string, error) {
	if stated := file.Hashes["sha256"]; stated != "" {
		return strings.ToLower(stated), nil
	}
	address, err := url.Parse(file.URL)
	if err != nil {
		return "", errors.New("the index gives neither its hash nor its address")
	}
	if err := requirePrivate(address); err != nil {
		return "", err
	}
	staysPrivate := func(_, to *url.URL) bool { return requirePrivate(to) == nil }
	download := call{address: address, header: http.Header{}, follow: staysPrivate}
	if sameOrigin(address, c.simple) {
		download.login = c.simpleLogin
	}
	defer progress.Start(ctx, "compare "+file.Filename, 0).End()
	reply, err := c.do(ctx, download)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return "", c.refusal(reply)
	}
	hash := sha256.New()
	// One byte more than ours is enough to differ.
	if _, err := io.Copy(hash, io.LimitReader(reply.Body, size+1)); err != nil {
		return "", c.broken(ctx, address, err)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
