package publish

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

const (
	maxReply  = 1 << 20 // bytes read of a reply that is not a listing or a file
	maxQuoted = 600     // characters repeated of it
)

// refusal quotes a server's reason for an unwanted reply.
func (c *client) refusal(reply *http.Response) error {
	host := reply.Request.URL.Host
	if to, err := reply.Location(); err == nil && reply.StatusCode/100 == 3 {
		return fmt.Errorf("%s redirects to %s, which is not followed; if that is the right address, name it",
			host, c.quote(to.Scheme+"://"+to.Host+to.EscapedPath()))
	}
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxReply)) // the status alone is still a reason
	said := reply.Status
	if detail := explanation(reply.Header.Get("Content-Type"), body); strings.Contains(detail, said) {
		said = detail
	} else if !strings.Contains(said, detail) {
		said += ": " + detail
	}
	return &refusedError{host: host, status: reply.StatusCode, said: c.quote(said)}
}

// A refusedError is a server's answer of no.
type refusedError struct {
	host, said string
	status     int
}

func (e *refusedError) Error() string { return e.host + " answered " + e.said }

// A brokenError is a request that got no whole reply.
type brokenError struct{ error }

// isTransient reports a failure that leaves open whether the server acted, and that may not happen again.
func isTransient(err error) bool {
	if refused, ok := errors.AsType[*refusedError](err); ok {
		return refused.status >= http.StatusInternalServerError || refused.status == http.StatusTooManyRequests
	}
	return errors.As(err, &brokenError{})
}

// fileExists has the words in which PyPI and GitLab, Artifactory, and Nexus refuse a second upload of one file.
var fileExists = regexp.MustCompile(`(?i)already|overwrite|updating|cannot be updated`)

// mayHaveArrived reports a failed upload after which the index may hold the file even so: from a try whose reply was
// lost, or from another run.
func mayHaveArrived(err error) bool {
	refused, ok := errors.AsType[*refusedError](err)
	repeated := ok && (refused.status == http.StatusConflict || fileExists.MatchString(refused.said))
	return repeated || isTransient(err)
}

// explanation is the text of an error's body.
func explanation(contentType string, body []byte) string {
	var reply struct {
		Code, Message string
		Errors        []struct{ Code, Description string }
	}
	if json.Unmarshal(body, &reply) == nil && reply.Code+reply.Message != "" {
		text := cmp.Or(reply.Code, reply.Message)
		if reply.Code != "" && !strings.Contains(reply.Code, reply.Message) {
			text += ": " + reply.Message
		}
		for _, each := range reply.Errors {
			text += fmt.Sprintf(" (%s: %s)", each.Code, each.Description)
		}
		return text
	}
	if strings.Contains(contentType, "html") {
		if page, err := html.Parse(bytes.NewReader(body)); err == nil {
			return textOf(page)
		}
	}
	return strings.TrimSpace(string(body))
}

// textOf is what a reader sees of an HTML element.
func textOf(element *html.Node) string {
	var text []string
	for node := range element.Descendants() {
		if node.Type == html.TextNode && !slices.Contains([]string{"style", "script", "title"}, node.Parent.Data) {
			text = append(text, node.Data)
		}
	}
	return strings.TrimSpace(strings.Join(text, " "))
}

// quote makes a server's words fit for a log: one short line, with no secret and no control character.
func (c *client) quote(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxQuoted {
		return string(line[:maxQuoted]) + "..."
	}
	return string(line)
}
