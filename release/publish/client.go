package publish

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"nodewheel/internal/progress"
)

// A retryPolicy says how long to bear with a slow or failing index.
type retryPolicy struct {
	stall          time.Duration // a connection that moves no byte for this long is given up
	first, longest time.Duration // the wait between tries doubles from first to longest
	retries        int           // of one request
	looks          int           // at a page that does not list an upload yet
}

var defaultRetryPolicy = retryPolicy{
	stall: 2 * time.Minute, first: time.Second, longest: 30 * time.Second, retries: 4, looks: 8,
}

func (p retryPolicy) wait(try int, reply *http.Response) time.Duration {
	return min(retryablehttp.DefaultBackoff(p.first, p.longest, try, reply), p.longest)
}

// pause waits before the try after this one.
func (p retryPolicy) pause(ctx context.Context, try int) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(p.wait(try, nil)):
		return nil
	}
}

// A client talks to one index.
type client struct {
	destination
	retry     retryPolicy
	transport *http.Transport
	secrets   []string // kept out of whatever is quoted
}

func newClient(settings Settings, p retryPolicy) (*client, error) {
	d, err := settings.destination()
	if err != nil {
		return nil, err
	}
	security, err := tlsConfig(d.caCert, d.clientCert)
	if err != nil {
		return nil, err
	}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: p.stall}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn, p.stall}, nil
	}
	// This transport speaks HTTP/1.1 only, whose status line carries PyPI's reason.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dial, TLSClientConfig: security}
	c := &client{destination: d, retry: p, transport: transport}
	c.hide(d.login)
	c.hide(d.simpleLogin)
	return c, nil
}

func tlsConfig(caCert, clientCert string) (*tls.Config, error) {
	config := &tls.Config{}
	if caCert != "" {
		bundle, err := os.ReadFile(caCert)
		if err != nil {
			return nil, fmt.Errorf("the CA bundle (TWINE_CERT or ca_cert): %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(bundle) {
			return nil, fmt.Errorf("the CA bundle %s (TWINE_CERT or ca_cert) holds no PEM certificate", caCert)
		}
	}
	if clientCert != "" {
		pair, err := tls.LoadX509KeyPair(clientCert, clientCert)
		if err != nil {
			return nil, fmt.Errorf("client_cert %s must hold a PEM certificate and its key: %w", clientCert, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// A watchedConn times out when nothing moves either way, however long the whole transfer takes.
type watchedConn struct {
	net.Conn
	stall time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall)) // fails only when closed, which Read reports
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Write(p)
}

// hide keeps a password out of errors, in each form that a server might echo.
func (c *client) hide(l login) {
	if l.password != "" {
		basic := base64.StdEncoding.EncodeToString([]byte(l.username + ":" + l.password))
		c.secrets = append(c.secrets, basic, l.password, url.QueryEscape(l.password))
	}
}

// A redirectRule says whether a request may go on from one address to another.
type redirectRule func(from, to *url.URL) bool

func never(_, _ *url.URL) bool { return false }

const maxRedirects = 10

// A call is one request, which is tried again after a broken connection or a server's error.
type call struct {
	method  string // default: GET
	address *url.URL
	header  http.Header
	login   login
	body    retryablehttp.ReaderFunc // makes the body anew for each try
	length  int64
	follow  redirectRule // a redirect that it refuses is the reply
	once    bool         // the caller decides about a second try
}

func (c *client) do(ctx context.Context, call call) (*http.Response, error) {
	var body any
	if call.body != nil {
		body = call.body
	}
	method := cmp.Or(call.method, http.MethodGet)
	request, err := retryablehttp.NewRequestWithContext(ctx, method, call.address.String(), body)
	if err != nil {
		return nil, err
	}
	request.ContentLength = call.length
	request.Header = call.header
	request.Header.Set("User-Agent", "nodewheel")
	if call.login.password != "" {
		request.SetBasicAuth(call.login.username, call.login.password)
	}
	redirect := func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects || !call.follow(call.address, next.URL) {
			return http.ErrUseLastResponse
		}
		// Go would keep the header for another port or a subdomain.
		if !sameOrigin(call.address, next.URL) {
			next.Header.Del("Authorization")
		}
		return nil
	}
	// Unexplained, the waits between tries would look like a hang.
	endWait := func() {}
	defer func() { endWait() }()
	retrying := retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: c.transport, CheckRedirect: redirect},
		RetryMax:     c.retry.retries,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		CheckRetry: func(ctx context.Context, reply *http.Response, err error) (bool, error) {
			if call.once || errors.Is(err, errChanged) {
				return false, nil
			}
			return retryablehttp.DefaultRetryPolicy(ctx, reply, err)
		},
		Backoff: func(_, _ time.Duration, try int, reply *http.Response) time.Duration {
			wait := c.retry.wait(try, reply)
			cause := "did not answer"
			if reply != nil {
				cause = fmt.Sprint("answered ", reply.StatusCode)
			}
			step := progress.Start(ctx, fmt.Sprintf("%s %s; try again in %s", call.address.Host, cause, wait), 0)
			endWait = sync.OnceFunc(step.End)
			return wait
		},
		PrepareRetry: func(*http.Request) error { endWait(); return nil },
	}
	reply, err := retrying.Do(request)
	if err != nil {
		if reply != nil {
			_ = reply.Body.Close()
		}
		return nil, c.broken(ctx, call.address, err)
	}
	return reply, nil
}

// broken explains a request that got no whole reply.
func (c *client) broken(ctx context.Context, address *url.URL, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if errors.Is(err, errChanged) {
		return errChanged
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return brokenError{fmt.Errorf("the connection to %s stalled for %s", address.Host, c.retry.stall)}
	}
	remedy := ""
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		remedy = "; name its CA bundle with TWINE_CERT"
	}
	return brokenError{fmt.Errorf("the connection to %s failed: %s%s", address.Host, c.quote(err.Error()), remedy)}
}
