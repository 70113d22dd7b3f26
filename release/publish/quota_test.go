package publish

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

func TestQuota(t *testing.T) {
	const gib = 1 << 30
	for name, c := range map[string]struct {
		room     func(release int64) int64 // what an older release leaves of 10 GiB
		limit    int64
		unsized  bool
		notPyPI  bool
		refusal  string
		warning  string
		releases int64 // that are left; -1 for no quota
	}{
		"plenty":           {room: func(n int64) int64 { return 51 * n }, releases: 50},
		"nearly full":      {room: func(n int64) int64 { return 4*n - 1 }, warning: `room for 2 more releases of this size`, releases: 2},
		"to the byte":      {room: func(n int64) int64 { return n }, warning: `layout = "thin"`},
		"a byte over":      {room: func(n int64) int64 { return n - 1 }, refusal: "nothing was uploaded"},
		"raised, unstated": {room: func(int64) int64 { return -1 }, warning: "set publish.project-limit-gb", releases: -1},
		"raised, stated":   {room: func(n int64) int64 { return 21*n - gib }, limit: 11 * gib, releases: 20},
		"over the stated":  {room: func(int64) int64 { return -1 }, limit: 10 * gib, refusal: "of its 10 GiB"},
		"no sizes":         {room: func(int64) int64 { return 0 }, unsized: true, releases: -1},
		"another index":    {room: func(int64) int64 { return 0 }, notPyPI: true, releases: -1},
	} {
		t.Run(name, func(t *testing.T) {
			index, req := start(t)
			var release int64
			for _, wheel := range req.Wheels {
				if wheel.Metadata.Name == "z_runtime" {
					release += wheel.Size
				}
			}
			old := map[string]any{"filename": "z_runtime-0.9.0.tar.gz", "size": 10*gib - c.room(release)}
			if c.unsized {
				delete(old, "size")
			}
			index.intercept = func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
				if r.URL.Path != "/simple/z-runtime/" {
					return false
				}
				w.Header().Set("Content-Type", "application/json")
				return json.NewEncoder(w).Encode(map[string]any{"meta": map[string]string{"api-version": "1.1"}, "files": []any{old}}) == nil
			}
			if c.notPyPI {
				req.Settings.Flags.RepositoryURL = index.URL + "/"
			}
			req.ProjectLimit, req.DryRun = c.limit, c.refusal == ""
			result, err := run(t.Context(), req, hasty)
			if c.refusal != "" {
				mentions(t, err, c.refusal, `layout = "thin"`)
				if got := index.uploads(); len(got) > 0 {
					t.Errorf("the index got %s", got)
				}
				return
			} else if err != nil {
				t.Fatal(err)
			}
			releases := int64(-1)
			for _, quota := range result.Quotas {
				if quota.Project == "z_runtime" {
					releases = quota.ReleasesLeft
				}
			}
			warnings := strings.Join(result.Warnings, "\n")
			if releases != c.releases || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
				t.Errorf("got %d releases and %q", releases, warnings)
			}
		})
	}
}
