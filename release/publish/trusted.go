package publish

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"nodewheel/ci"
)

// renewalMargin is how long a minted token must still last for another upload to start with it.
const renewalMargin = 5 * time.Minute

var errNoCredentials = errors.New("there are no credentials for the index; " +
	"set TWINE_PASSWORD to an API token (with TWINE_USERNAME, to a password), " +
	"or put them in a .pypirc section whose repository is this address")

// credentials give the login for each upload: a fixed one, or one minted by trusted publishing.
type credentials struct {
	client *client
	getenv func(string) string

	login    login
	audience string    // set when the login is minted
	expires  time.Time // of a minted login
}

// find checks that there is a way to log in. It mints nothing: an identity can be exchanged only once.
func (c *credentials) find(ctx context.Context) error {
	if c.login = c.client.login; c.login.password != "" {
		return nil
	}
	job := ci.Detect(c.getenv)
	mayAsk := c.getenv("ACTIONS_ID_TOKEN_REQUEST_URL") != "" && c.getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN") != ""
	if job.GitHub && !mayAsk {
		return fmt.Errorf("%w. For trusted publishing, give the job `permissions: id-token: write`", errNoCredentials)
	} else if !job.GitHub && !job.GitLab {
		return errNoCredentials
	}
	var reply struct{ Audience string }
	err := c.client.askJSON(ctx, call{address: c.endpoint("audience"), header: http.Header{}}, &reply)
	if err == nil && reply.Audience == "" {
		err = errors.New("it names no audience")
	}
	if err != nil {
		return fmt.Errorf("%w. It does not offer trusted publishing: %w", errNoCredentials, err)
	}
	c.audience = reply.Audience
	_, err = c.identity(ctx)
	return err
}

// current is a login that will outlast the next upload.
func (c *credentials) current(ctx context.Context) (login, error) {
	// Only GitHub issues a second identity.
	renew := ci.Detect(c.getenv).GitHub && time.Until(c.expires) < renewalMargin
	if c.audience == "" || (c.login.password != "" && !renew) {
		return c.login, nil
	}
	// The index takes each identity only once, even if its reply is lost. So every try starts by asking for another.
	err := c.mint(ctx)
	for try := 0; isTransient(err) && try < c.client.retry.retries; try++ {
		if err = c.client.retry.pause(ctx, try); err == nil {
			err = c.mint(ctx)
		}
	}
	if err != nil {
		return login{}, fmt.Errorf("trusted publishing: %w; check that the index has a publisher for this repository, "+
			"workflow file and environment, and run the job again", err)
	}
	return c.login, nil
}

func (c *credentials) mint(ctx context.Context) error {
	identity, err := c.identity(ctx)
	if err != nil {
		return err
	}
	body, err := json.Marshal(map[string]string{"token": identity})
	if err != nil {
		return err
	}
	var reply struct {
		Token   string
		Expires int64
	}
	if err := c.client.askJSON(ctx, call{
		method: http.MethodPost, address: c.endpoint("mint-token"), once: true,
		header: http.Header{"Content-Type": {"application/json"}},
		length: int64(len(body)), body: func() (io.Reader, error) { return bytes.NewReader(body), nil },
	}, &reply); err != nil {
		return err
	}
	if reply.Token == "" {
		return errors.New("the index's reply holds no token")
	}
	c.login, c.expires = login{tokenUser, reply.Token}, time.Unix(reply.Expires, 0)
	c.client.hide(c.login)
	return nil
}

func (c *credentials) endpoint(name string) *url.URL {
	return c.client.upload.ResolveReference(&url.URL{Path: "/_/oidc/" + name})
}

var unfitForVariable = regexp.MustCompile(`^[0-9]|[^A-Z0-9]`)

// identity is the CI service's signed statement of which job this is.
func (c *credentials) identity(ctx context.Context) (token string, err error) {
	if ci.Detect(c.getenv).GitHub {
		if token, err = c.askGitHub(ctx); err != nil {
			return "", fmt.Errorf("asking GitHub for the job's identity: %w", err)
		}
	} else {
		variable := unfitForVariable.ReplaceAllString(strings.ToUpper(c.audience), "_") + "_ID_TOKEN"
		if token = c.getenv(variable); token == "" {
			return "", fmt.Errorf("%w. For trusted publishing, give the job `id_tokens: {%s: {aud: %s}}`",
				errNoCredentials, variable, c.client.quote(c.audience))
		}
	}
	c.client.hide(login{password: token})
	return token, nil
}

func (c *credentials) askGitHub(ctx context.Context) (string, error) {
	bearer := c.getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
	c.client.hide(login{password: bearer})
	address, err := url.Parse(c.getenv("ACTIONS_ID_TOKEN_REQUEST_URL"))
	if err != nil {
		return "", errors.New("ACTIONS_ID_TOKEN_REQUEST_URL is not a URL")
	}
	if err := requirePrivate(address); err != nil {
		return "", err
	}
	query := address.Query()
	query.Set("audience", c.audience)
	address.RawQuery = query.Encode()
	var reply struct{ Value string }
	header := http.Header{"Authorization": {"bearer " + bearer}}
	err = c.client.askJSON(ctx, call{address: address, header: header}, &reply)
	if err == nil && reply.Value == "" {
		err = errors.New("the reply holds none")
	}
	return reply.Value, err
}

// askJSON makes a call whose reply may hold a secret, so a reply that it cannot read is not quoted.
func (c *client) askJSON(ctx context.Context, call call, into any) error {
	call.follow = never
	call.header.Set("Accept", "application/json")
	reply, err := c.do(ctx, call)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return c.refusal(reply)
	}
	if json.NewDecoder(io.LimitReader(reply.Body, maxReply)).Decode(into) != nil {
		return fmt.Errorf("%s did not answer in JSON", call.address.Host)
	}
	return nil
}
