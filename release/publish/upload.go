package publish

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"os"
	"slices"
	"sync/atomic"

	"nodewheel/internal/progress"
	"nodewheel/wheel/metadata"
)

var errChanged = errors.New("the file changed after it was checked")

// send uploads one wheel, streaming it from its file.
func (c *client) send(ctx context.Context, wheel Wheel, as login) error {
	head, tail, contentType, err := form(wheel)
	if err != nil {
		return err
	}
	file, err := os.Open(wheel.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	step := progress.Start(ctx, "upload "+wheel.name(), wheel.Size)
	defer step.End()
	var shown atomic.Int64
	show := func(sent int64) { // a second try moves the bar only once it gets further than the first
		if before := shown.Load(); sent > before && shown.CompareAndSwap(before, sent) {
			step.Advance(sent - before)
		}
	}
	reply, err := c.do(ctx, call{
		method: http.MethodPost, address: c.upload, login: as, follow: never,
		header: http.Header{"Content-Type": {contentType}, "Accept": {"application/json, */*;q=0.5"}},
		length: int64(len(head)+len(tail)) + wheel.Size,
		body: func() (io.Reader, error) {
			content := &checkedReader{
				from: io.NewSectionReader(file, 0, wheel.Size), want: wheel.SHA256, hash: sha256.New(), show: show,
			}
			return io.MultiReader(bytes.NewReader(head), content, bytes.NewReader(tail)), nil
		},
	})
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent:
		return nil
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w; check that the credentials are current, and may upload %s",
			c.refusal(reply), wheel.Metadata.Name)
	}
	return c.refusal(reply)
}

// form returns what comes before and after the wheel's bytes in the upload request.
func form(wheel Wheel) (head, tail []byte, contentType string, err error) {
	filename, err := metadata.ParseFilename(wheel.name())
	if err != nil {
		return nil, nil, "", err
	}
	// PyPI records the form's metadata, not the file's.
	fields := wheel.Metadata.Form()
	for name, value := range map[string]string{
		":action": "file_upload", "protocol_version": "1", "filetype": "bdist_wheel", "pyversion": filename.Python,
		"sha256_digest":   wheel.SHA256,
		"requires_python": wheel.Metadata.RequiresPython, // GitLab wants it even when empty
	} {
		fields.Set(name, value)
	}
	if wheel.attestations != "" {
		fields.Set("attestations", wheel.attestations)
	}
	var buffer bytes.Buffer
	writer := multipart.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, value := range fields[name] {
			err = errors.Join(err, writer.WriteField(name, value))
		}
	}
	_, partErr := writer.CreateFormFile("content", wheel.name())
	split := buffer.Len()
	err = errors.Join(err, partErr, writer.Close())
	return buffer.Bytes()[:split], buffer.Bytes()[split:], writer.FormDataContentType(), err
}

// A checkedReader fails instead of ending when the bytes are not the audited ones, so the request is
// never completed. Not every index compares the digest itself.
type checkedReader struct {
	from io.Reader
	want string
	hash hash.Hash
	sent int64
	show func(sent int64)
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	r.hash.Write(p[:n])
	r.sent += int64(n)
	r.show(r.sent)
	if errors.Is(err, io.EOF) && hex.EncodeToString(r.hash.Sum(nil)) != r.want {
		return 0, errChanged
	}
	return n, err
}
